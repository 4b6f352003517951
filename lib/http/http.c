#include "http/http.h"

#include "base/clock.h"
#include "base/error.h"

#include <curl/curl.h>
#include <string.h>

#define DEFAULT_TIMEOUT_MS (30 * SECOND_MS)
#define CONNECT_TIMEOUT_MS (10 * SECOND_MS)
#define DEFAULT_MOST_BYTES (16 * 1024 * 1024)
#define MOST_REDIRECTS 5

typedef struct curl_slist HeaderList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeaderList, curl_slist_free_all)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLM, curl_multi_cleanup)

typedef struct {
    GString *text;
    gsize most;
} BodyBuffer;

void
http_reply_free(HttpReply *reply)
{
    if (reply == NULL)
        return;
    g_free(reply->body);
    g_hash_table_unref(reply->headers);
    g_free(reply);
}

const char *
http_header(const HttpReply *reply, const char *name)
{
    return g_hash_table_lookup(reply->headers, name);
}

static size_t
on_body(char *data, size_t one G_GNUC_UNUSED, size_t size, void *context)
{
    BodyBuffer *buffer = context;

    if (buffer->text->len + size > buffer->most)
        return 0;
    g_string_append_len(buffer->text, data, (gssize)size);
    return size;
}

static HttpReply *
collect_reply(CURL *curl, GString *body)
{
    HttpReply *reply = g_new0(HttpReply, 1);
    long status = 0;

    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    reply->status = (int)status;
    reply->size = body->len;
    reply->body = g_string_free(body, FALSE);
    reply->headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (struct curl_header *h = NULL; (h = curl_easy_nextheader(curl, CURLH_HEADER, -1, h));)
        g_hash_table_insert(reply->headers, g_ascii_strdown(h->name, -1), g_strdup(h->value));
    return reply;
}

static void
explain(CURLcode code, const HttpRequest *request, GError **error)
{
    if (code == CURLE_WRITE_ERROR)
        fail(error, ERROR_INVALID, "the reply is larger than %zu bytes", request->most_bytes);
    else if (code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL)
        fail(error, ERROR_INVALID, "the address is not an http or https URL");
    else
        fail(error, ERROR_UNAVAILABLE, "%s", curl_easy_strerror(code));
}

/* A proxy cannot reach our loopback, and must not be handed what is meant for it. */
static gboolean
is_local(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_NONE, NULL);
    const char *host = uri != NULL && g_uri_get_host(uri) != NULL ? g_uri_get_host(uri) : "";

    return g_regex_match_simple("^(localhost|127(\\.\\d+){3}|::1)$", host, G_REGEX_CASELESS, 0);
}

static int
on_connected(void *is_connected, char *a G_GNUC_UNUSED, char *b G_GNUC_UNUSED, int c G_GNUC_UNUSED,
             int d G_GNUC_UNUSED)
{
    *(gboolean *)is_connected = TRUE;
    return CURL_PREREQFUNC_OK;
}

/* As curl_easy_perform(), whose own timeouts would count a pause of the machine. */
static CURLcode
perform(CURL *curl, gint64 timeout_ms)
{
    g_autoptr(CURLM) multi = curl_multi_init();
    const gint64 start = clock_awake(), connect_ms = MIN(timeout_ms, CONNECT_TIMEOUT_MS);
    gboolean is_connected = FALSE;
    int count = 0;

    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)G_MAXINT);
    curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, on_connected);
    curl_easy_setopt(curl, CURLOPT_PREREQDATA, &is_connected);
    curl_multi_add_handle(multi, curl);
    for (gint64 left = connect_ms; left > 0;
         left = start + (is_connected ? timeout_ms : connect_ms) - clock_awake()) {
        if (curl_multi_perform(multi, &count) != CURLM_OK || count == 0)
            break;
        curl_multi_poll(multi, NULL, 0, (int)MIN(left, CLOCK_AWAKE_POLL_MS), NULL);
    }

    const CURLMsg *done = curl_multi_info_read(multi, &count);
    const CURLcode code = done != NULL ? done->data.result : CURLE_OPERATION_TIMEDOUT;

    curl_multi_remove_handle(multi, curl);
    return code;
}

static HttpReply *
exchange(const HttpRequest *request, char **out_redirect, GError **error)
{
    g_autoptr(CURL) curl = curl_easy_init();
    g_autoptr(HeaderList) headers = curl_slist_append(NULL, "Expect:");
    g_autoptr(GString) body = g_string_new(NULL);
    const char *redirect = NULL;
    BodyBuffer buffer = { body, request->most_bytes };

    for (const char *const *header = request->headers; header != NULL && *header != NULL; header++)
        headers = curl_slist_append(headers, *header);
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "nightshift/" NIGHTSHIFT_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L); /* SIGALRM is the worker's watchdog. */
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &buffer);
    if (is_local(request->url))
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    if (request->body != NULL)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);

    CURLcode code = perform(curl, request->timeout_ms);

    if (code != CURLE_OK) {
        explain(code, request, error);
        return NULL;
    }
    curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &redirect);
    *out_redirect = g_strdup(redirect);
    return collect_reply(curl, g_steal_pointer(&body));
}

static gboolean
share_origin(const char *one, const char *other)
{
    g_autoptr(GUri) a = g_uri_parse(one, G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
    g_autoptr(GUri) b = g_uri_parse(other, G_URI_FLAGS_SCHEME_NORMALIZE, NULL);

    return a != NULL && b != NULL && g_str_equal(g_uri_get_scheme(a), g_uri_get_scheme(b)) &&
           g_strcmp0(g_uri_get_host(a), g_uri_get_host(b)) == 0 &&
           g_uri_get_port(a) == g_uri_get_port(b);
}

/* Not left to curl, which passes on every header but Authorization and Cookie. */
static HttpReply *
follow(HttpRequest request, guint redirects_left, GError **error)
{
    gint64 deadline = clock_awake() + request.timeout_ms;
    g_autofree char *target = NULL;
    g_autoptr(HttpReply) reply = exchange(&request, &target, error);

    if (reply == NULL || target == NULL || redirects_left == 0)
        return g_steal_pointer(&reply);

    gboolean stays = share_origin(request.url, target);
    gboolean repeats = stays && (reply->status == 307 || reply->status == 308);

    if (!repeats && (request.body != NULL || !g_str_equal(request.method, "GET")))
        return g_steal_pointer(&reply);
    request.url = target;
    request.headers = stays ? request.headers : NULL;
    request.timeout_ms = MAX(deadline - clock_awake(), 1);
    return follow(request, redirects_left - 1, error);
}

HttpReply *
http_call(const HttpRequest *request, GError **error)
{
    HttpRequest full = *request;

    for (const char *const *header = full.headers; header != NULL && *header != NULL; header++) {
        if (strpbrk(*header, "\r\n") != NULL) {
            fail(error, ERROR_INVALID, "the header %.*s has a line break in it",
                 (int)strcspn(*header, ":\r\n"), *header);
            return NULL;
        }
    }
    if (full.method == NULL)
        full.method = full.body != NULL ? "POST" : "GET";
    if (full.timeout_ms <= 0)
        full.timeout_ms = DEFAULT_TIMEOUT_MS;
    if (full.most_bytes == 0)
        full.most_bytes = DEFAULT_MOST_BYTES;
    return follow(full, MOST_REDIRECTS, error);
}
