#include "base/error.h"
#include "http/http.h"

#include <gio/gio.h>
#include <string.h>

/* Answers one request on loopback, and keeps what it was asked. */
typedef struct {
    GSocket *socket;
    GCancellable *stop;
    GThread *thread;
    char *url, *reply;
    char request[4096];
} Server;

static gpointer
serve(gpointer data)
{
    Server *server = data;
    g_autoptr(GSocket) client = g_socket_accept(server->socket, server->stop, NULL);

    if (client != NULL) {
        g_socket_receive(client, server->request, sizeof server->request - 1, NULL, NULL);
        g_socket_send(client, server->reply, strlen(server->reply), NULL, NULL);
    }
    return NULL;
}

static Server *
server_new(int status, const char *header, const char *value, const char *body)
{
    Server *server = g_new0(Server, 1);
    g_autoptr(GSocketAddress) any = g_inet_socket_address_new_from_string("127.0.0.1", 0);

    server->socket = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, NULL);
    g_assert_true(g_socket_bind(server->socket, any, FALSE, NULL));
    g_assert_true(g_socket_listen(server->socket, NULL));

    g_autoptr(GSocketAddress) bound = g_socket_get_local_address(server->socket, NULL);

    server->url = g_strdup_printf("http://127.0.0.1:%u/SECRET",
                                  g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound)));
    server->reply = g_strdup_printf("HTTP/1.1 %d X\r\n%s: %s\r\nContent-Length: %zu\r\n\r\n%s",
                                    status, header, value, strlen(body), body);
    server->stop = g_cancellable_new();
    server->thread = g_thread_new("server", serve, server);
    return server;
}

static void
server_free(Server *server)
{
    g_cancellable_cancel(server->stop);
    g_thread_join(server->thread);
    g_object_unref(server->socket);
    g_object_unref(server->stop);
    g_free(server->url);
    g_free(server->reply);
    g_free(server);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_free)

static const char *const key[] = { "X-Api-Key: hunter2", NULL };

static void
test_any_status_is_a_reply_and_loopback_takes_no_proxy(void)
{
    g_autoptr(Server) proxy = server_new(200, "Via", "proxy", "");
    g_autoptr(Server) server = server_new(429, "Retry-After", "7", "slow down");

    g_setenv("http_proxy", proxy->url, TRUE);
    g_unsetenv("no_proxy");
    g_unsetenv("NO_PROXY");

    g_autoptr(HttpReply) reply = http_call(&(HttpRequest){ server->url, .headers = key }, NULL);

    g_assert_cmpint(reply->status, ==, 429);
    g_assert_cmpstr(reply->body, ==, "slow down");
    g_assert_cmpstr(http_header(reply, "retry-after"), ==, "7");
}

static void
test_headers_stay_on_their_origin(void)
{
    g_autoptr(Server) other = server_new(200, "Via", "other", "moved here");
    g_autoptr(Server) server = server_new(302, "Location", other->url, "");
    g_autoptr(HttpReply) reply = http_call(&(HttpRequest){ server->url, .headers = key }, NULL);

    g_assert_cmpstr(reply->body, ==, "moved here");
    g_assert_nonnull(strstr(server->request, "hunter2"));
    g_assert_null(strstr(other->request, "hunter2"));
}

static void
test_body_stays_on_its_origin(void)
{
    g_autoptr(Server) other = server_new(200, "Via", "other", "");
    g_autoptr(Server) server = server_new(307, "Location", other->url, "");
    g_autoptr(HttpReply) reply = http_call(&(HttpRequest){ server->url, .body = "diff" }, NULL);

    g_assert_cmpint(reply->status, ==, 307);
    g_assert_cmpstr(other->request, ==, "");
}

static void
test_bad_calls_are_refused_without_the_url(void)
{
    g_autoptr(Server) large = server_new(200, "Via", "large", "eleven byte");
    g_autoptr(Server) astray = server_new(302, "Location", "file:///dev/null", "");
    const HttpRequest requests[] = {
        { large->url, .headers = (const char *[]){ "Title: a\r\nHost: b", NULL } },
        { large->url, .most_bytes = 10 },
        { astray->url },
        { "file:///dev/null" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(requests); i++) {
        g_autoptr(GError) error = NULL;

        g_assert_null(http_call(&requests[i], &error));
        g_assert_error(error, NIGHTSHIFT_ERROR, ERROR_INVALID);
        g_assert_null(strstr(error->message, "SECRET"));
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/http/any-status-and-no-proxy",
                    test_any_status_is_a_reply_and_loopback_takes_no_proxy);
    g_test_add_func("/http/headers-stay-on-their-origin", test_headers_stay_on_their_origin);
    g_test_add_func("/http/body-stays-on-its-origin", test_body_stays_on_its_origin);
    g_test_add_func("/http/bad-calls-are-refused", test_bad_calls_are_refused_without_the_url);
    return g_test_run();
}
