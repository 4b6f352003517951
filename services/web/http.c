#include "http.h"

#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "base/text.h"

#include <glib-unix.h>
#include <microhttpd.h>
#include <string.h>

#define MOST_CONNECTIONS 256
#define IDLE_TIMEOUT_S 30
#define STREAM_BLOCK_SIZE (32 * 1024)
/* A client that falls this far behind is dropped, and starts afresh when it reconnects. */
#define LARGEST_BACKLOG (8 * 1024 * 1024)

struct Http {
    struct MHD_Daemon *daemon;
    const AccessPolicy *policy;
    HttpHandler handler;
    gpointer data;
    GPtrArray *requests;
    guint watch, timer;
};

struct PageRequest {
    Http *http;
    struct MHD_Connection *connection;
    const char *path;
    GString *body;
    gboolean dispatched, suspended, dropped;
    HttpStatus status;
    struct MHD_Response *response; /* until it is queued */
    GString *backlog;              /* of a stream */
};

static const char *const headers[][2] = {
    { "Cache-Control", "no-store" },
    { "Referrer-Policy", "same-origin" },
    { "X-Content-Type-Options", "nosniff" },
    { "Cross-Origin-Resource-Policy", "same-origin" },
    { "Content-Security-Policy",
      "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data:; "
      "style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'none'; "
      "frame-ancestors 'none'" },
};

static gboolean on_timer(gpointer data);

static void
run_after(Http *http, guint ms)
{
    g_clear_handle_id(&http->timer, g_source_remove);
    http->timer = g_timeout_add(ms, on_timer, http);
}

static void
run_daemon(Http *http)
{
    MHD_UNSIGNED_LONG_LONG ms;

    g_clear_handle_id(&http->timer, g_source_remove);
    MHD_run(http->daemon);
    if (http->timer == 0 && MHD_get_timeout(http->daemon, &ms) == MHD_YES)
        run_after(http, (guint)MIN(ms, G_MAXINT));
}

static gboolean
on_timer(gpointer data)
{
    ((Http *)data)->timer = 0;
    run_daemon(data);
    return G_SOURCE_REMOVE;
}

static gboolean
on_readable(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, gpointer data)
{
    run_daemon(data);
    return G_SOURCE_CONTINUE;
}

static void
suspend(PageRequest *request)
{
    request->suspended = TRUE;
    MHD_suspend_connection(request->connection);
}

static void
resume(PageRequest *request)
{
    if (!request->suspended)
        return;
    request->suspended = FALSE;
    MHD_resume_connection(request->connection);
    run_after(request->http, 0);
}

static void
respond(PageRequest *request, HttpStatus status, const char *type, struct MHD_Response *response)
{
    MHD_add_response_header(response, "Content-Type", type);
    for (gsize i = 0; i < G_N_ELEMENTS(headers); i++)
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    request->status = status;
    request->response = response;
    resume(request);
}

void
request_answer(PageRequest *request, HttpStatus status, const char *type, const char *body)
{
    respond(request, status, type,
            MHD_create_response_from_buffer(strlen(body), (char *)body, MHD_RESPMEM_MUST_COPY));
}

static ssize_t
read_stream(void *data, uint64_t position G_GNUC_UNUSED, char *buffer, size_t most)
{
    PageRequest *request = data;
    gsize size = MIN(most, request->backlog->len);

    if (request->dropped)
        return MHD_CONTENT_READER_END_OF_STREAM;
    if (size == 0)
        suspend(request);
    memcpy(buffer, request->backlog->str, size);
    g_string_erase(request->backlog, 0, (gssize)size);
    return (ssize_t)size;
}

void
request_subscribe(PageRequest *request)
{
    request->backlog = g_string_new("retry: 1000\n\n");
    respond(request, HTTP_OK, "text/event-stream",
            MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK_SIZE, read_stream,
                                              request, NULL));
}

void
http_broadcast(Http *http, const char *event, const char *line)
{
    FOR_EACH (PageRequest, request, http->requests) {
        if (request->backlog == NULL || request->dropped)
            continue;
        request->dropped = request->backlog->len > LARGEST_BACKLOG;
        g_string_append_printf(request->backlog, "event: %s\ndata: %s\n\n", event, line);
        resume(request);
    }
}

gboolean
http_has_subscribers(const Http *http)
{
    FOR_EACH (PageRequest, request, http->requests)
        if (request->backlog != NULL)
            return TRUE;
    return FALSE;
}

const char *
request_argument(const PageRequest *request, const char *name)
{
    return text_or(MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name),
                   "");
}

const char *
request_body(const PageRequest *request)
{
    return request->body->str;
}

static const char *
header(const PageRequest *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

/* Decides from the headers alone, so that no body is buffered for a client without the token. */
static PageRequest *
admit(Http *http, struct MHD_Connection *connection, const char *url)
{
    g_autoptr(GError) error = NULL;
    PageRequest *request = g_new(PageRequest, 1);

    *request = (PageRequest){ http, connection, .body = g_string_new(NULL) };
    g_ptr_array_add(http->requests, request);
    request->path =
        access_admit(http->policy, url, header(request, "Host"), header(request, "Origin"), &error);
    if (request->path == NULL)
        request_answer(request, HTTP_FORBIDDEN, HTTP_TEXT, error->message);
    return request;
}

/* Called for the headers, for each piece of the body, at its end, and after each resume. */
static enum MHD_Result
on_request(void *data, struct MHD_Connection *connection, const char *url, const char *method,
           const char *version G_GNUC_UNUSED, const char *piece, size_t *piece_size, void **state)
{
    PageRequest *request = *state;

    if (request == NULL) {
        request = *state = admit(data, connection, url);
        if (request->response == NULL)
            return MHD_YES;
    } else if (*piece_size > 0) {
        if (request->body->len <= HTTP_LARGEST_BODY)
            g_string_append_len(request->body, piece, (gssize)*piece_size);
        *piece_size = 0;
        return MHD_YES;
    } else if (!request->dispatched) {
        request->dispatched = TRUE;
        if (request->body->len > HTTP_LARGEST_BODY)
            request_answer(request, HTTP_TOO_LARGE, HTTP_TEXT,
                           "That is longer than the limit, 1 MiB.");
        else
            request->http->handler(request->http->data, request, method, request->path);
    }
    if (request->response == NULL) {
        suspend(request);
        return MHD_YES;
    }

    enum MHD_Result queued = MHD_queue_response(connection, request->status, request->response);

    g_clear_pointer(&request->response, MHD_destroy_response);
    return queued;
}

static void
on_completed(void *data, struct MHD_Connection *connection G_GNUC_UNUSED, void **state,
             enum MHD_RequestTerminationCode why G_GNUC_UNUSED)
{
    g_autofree PageRequest *request = g_steal_pointer(state);

    if (request == NULL)
        return;
    g_ptr_array_remove_fast(((Http *)data)->requests, request);
    g_clear_pointer(&request->response, MHD_destroy_response);
    g_string_free(request->body, TRUE);
    if (request->backlog != NULL)
        g_string_free(request->backlog, TRUE);
}

/* Our own socket, since libmicrohttpd does not say why it could not bind one. */
static int
open_listener(GSocketAddress *address, GError **error)
{
    g_autofree char *name = g_socket_connectable_to_string(G_SOCKET_CONNECTABLE(address));
    struct sockaddr_storage native;

    if (!g_socket_address_to_native(address, &native, sizeof native, error))
        return -1;

    g_auto(Fd) socket_fd = socket(native.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (socket_fd >= 0 &&
        setsockopt(socket_fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) == 0 &&
        bind(socket_fd, (struct sockaddr *)&native, g_socket_address_get_native_size(address)) ==
            0 &&
        listen(socket_fd, SOMAXCONN) == 0)
        return g_steal_fd(&socket_fd);
    fail_errno(error, "the dashboard cannot listen on %s", name);
    return -1;
}

Http *
http_listen(GInetSocketAddress *address, const AccessPolicy *policy, HttpHandler handler,
            gpointer data, GError **error)
{
    int socket_fd = open_listener(G_SOCKET_ADDRESS(address), error);

    if (socket_fd < 0)
        return NULL;

    g_autofree Http *http = g_new0(Http, 1);

    http->daemon =
        MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, http,
                         MHD_OPTION_LISTEN_SOCKET, socket_fd, MHD_OPTION_NOTIFY_COMPLETED,
                         on_completed, http, MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS,
                         MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_S, MHD_OPTION_END);
    if (http->daemon == NULL) {
        fail(error, ERROR_FAILED, "the dashboard's server did not start");
        return NULL;
    }
    http->policy = policy;
    http->handler = handler;
    http->data = data;
    http->requests = g_ptr_array_new();
    http->watch =
        g_unix_fd_add(MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
                      G_IO_IN, on_readable, http);
    return g_steal_pointer(&http);
}

guint16
http_port(const Http *http)
{
    return MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
}

void
http_close(Http *http)
{
    FOR_EACH (PageRequest, request, http->requests)
        resume(request); /* The daemon refuses to stop otherwise. */
    g_source_remove(http->watch);
    g_clear_handle_id(&http->timer, g_source_remove);
    MHD_stop_daemon(http->daemon);
    g_ptr_array_unref(http->requests);
    g_free(http);
}
