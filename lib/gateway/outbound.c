/* libcurl only connects here. It knows every kind of proxy, and TLS; the bytes are ours. */
#include "gateway/outbound.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "gateway/policy.h"

#include <curl/curl.h>
#include <errno.h>
#include <string.h>

#define CONNECT_TIMEOUT_MS (30 * SECOND_MS)

struct Outbound {
    CURL *curl;
    struct curl_slist *pinned;
    curl_socket_t fd;
    gboolean takes_urls;
    char *login;
    GCancellable *stop; /* These two are for connecting. */
    gint64 deadline;
};

static const char *const certificate_variables[] = {
    "SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
};

void
outbound_free(Outbound *outbound)
{
    if (outbound == NULL)
        return;
    curl_easy_cleanup(outbound->curl);
    curl_slist_free_all(outbound->pinned);
    g_free(outbound->login);
    g_free(outbound);
}

static const char *
proxy_variable(const char *lower)
{
    g_autofree char *upper = g_ascii_strup(lower, -1);

    return text_or(g_getenv(lower), text_or(g_getenv(upper), NULL));
}

static gboolean
bypasses_proxy(const OutboundSpec *spec, const char *url)
{
    g_auto(GStrv) names = g_strsplit_set(text_or(proxy_variable("no_proxy"), ""), ", ", -1);
    g_autoptr(GProxyResolver) resolver = g_simple_proxy_resolver_new("http://proxy", names);
    g_auto(GStrv) choices = g_proxy_resolver_lookup(resolver, url, NULL, NULL);

    return (spec->addresses != NULL &&
            policy_address_kind(spec->addresses->data) == ADDRESS_LOOPBACK) ||
           g_strv_contains((const char *const *)names, "*") ||
           (choices != NULL && g_str_equal(choices[0], "direct://"));
}

/* NULL for a direct connection. */
static char *
choose_proxy(const OutboundSpec *spec, const char *url)
{
    const gboolean is_http = !spec->with_tls && (spec->is_plain_http || spec->port == 80);
    const char *proxy = text_or(proxy_variable(is_http ? "http_proxy" : "https_proxy"),
                                proxy_variable("all_proxy"));

    if (proxy == NULL || bypasses_proxy(spec, url))
        return NULL;
    return g_strconcat(strstr(proxy, "://") != NULL ? "" : "http://", proxy, NULL);
}

static void
trust_users_certificates(CURL *curl)
{
    g_autoptr(GString) bundle = g_string_new(NULL);
    const char *system = NULL;

    curl_easy_getinfo(curl, CURLINFO_CAINFO, &system);
    for (gsize i = 0; i <= G_N_ELEMENTS(certificate_variables); i++) {
        const char *path = i == 0 ? system : g_getenv(certificate_variables[i - 1]);
        gboolean is_new = path != NULL && (i == 0 || g_strcmp0(path, system) != 0);
        g_autofree char *text = is_new ? files_read(path) : NULL;

        g_string_append_printf(bundle, "%s\n", text_or(text, ""));
    }
    curl_easy_setopt(curl, CURLOPT_CAINFO_BLOB,
                     &((struct curl_blob){ bundle->str, bundle->len, CURL_BLOB_COPY }));
    curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO_BLOB,
                     &((struct curl_blob){ bundle->str, bundle->len, CURL_BLOB_COPY }));
    if (!text_is_empty(g_getenv("SSL_CERT_DIR")))
        curl_easy_setopt(curl, CURLOPT_CAPATH, g_getenv("SSL_CERT_DIR"));
}

/* A second lookup could give an address that the policy never saw. */
static void
pin_addresses(Outbound *outbound, const OutboundSpec *spec)
{
    g_autoptr(GString) entry = g_string_new(NULL);

    g_string_printf(entry, "%s:%d", spec->host, spec->port);
    for (const GList *each = spec->addresses; each != NULL; each = each->next) {
        g_autofree char *address = g_inet_address_to_string(each->data);

        g_string_append_printf(entry, strchr(address, ':') != NULL ? "%c[%s]" : "%c%s",
                               each == spec->addresses ? ':' : ',', address);
    }
    outbound->pinned = curl_slist_append(NULL, entry->str);
    curl_easy_setopt(outbound->curl, CURLOPT_RESOLVE, outbound->pinned);
}

/* Many proxies tunnel only to port 443, so plain HTTP is handed to them as a request. */
static void
aim_at_proxy(Outbound *outbound, const char *proxy)
{
    g_autoptr(GUri) uri = g_uri_parse(proxy, G_URI_FLAGS_NONE, NULL);
    const char *user = uri != NULL ? g_uri_get_userinfo(uri) : NULL;
    g_autofree char *encoded =
        user != NULL ? g_base64_encode((const guchar *)user, strlen(user)) : NULL;

    outbound->takes_urls = TRUE;
    if (encoded != NULL)
        outbound->login = g_strconcat("Proxy-Authorization: Basic ", encoded, NULL);
    curl_easy_setopt(outbound->curl, CURLOPT_URL, proxy);
}

static gboolean
aim(Outbound *outbound, const OutboundSpec *spec, GError **error)
{
    g_autofree char *authority = policy_rule(spec->host, spec->port);
    g_autofree char *url = g_strconcat(spec->with_tls ? "https://" : "http://", authority, NULL);
    g_autofree char *proxy = choose_proxy(spec, url);

    if (proxy == NULL && spec->addresses == NULL)
        return fail(error, ERROR_UNAVAILABLE, "its name was not found");
    if (spec->with_tls || g_str_has_prefix(text_or(proxy, ""), "https"))
        trust_users_certificates(outbound->curl);
    curl_easy_setopt(outbound->curl, CURLOPT_URL, url);
    curl_easy_setopt(outbound->curl, CURLOPT_NOPROXY, "");
    curl_easy_setopt(outbound->curl, CURLOPT_PROXY, "");
    if (proxy != NULL && spec->is_plain_http && g_str_has_prefix(proxy, "http")) {
        aim_at_proxy(outbound, proxy);
    } else if (proxy != NULL) {
        curl_easy_setopt(outbound->curl, CURLOPT_PROXY, proxy);
        curl_easy_setopt(outbound->curl, CURLOPT_HTTPPROXYTUNNEL, 1L);
    } else if (!g_hostname_is_ip_address(spec->host)) {
        pin_addresses(outbound, spec);
    }
    return TRUE;
}

/* Not libcurl's longer message, which can quote the proxy's password. */
static const char *
describe(CURLcode code)
{
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        return "its certificate is not trusted, or is for another name (the user can name a "
               "certificate to trust in SSL_CERT_FILE)";
    return curl_easy_strerror(code == CURLE_ABORTED_BY_CALLBACK ? CURLE_OPERATION_TIMEDOUT : code);
}

/* Curl calls this every second while it connects. Its own timeout would count a pause. */
static int
should_stop(void *data, curl_off_t a G_GNUC_UNUSED, curl_off_t b G_GNUC_UNUSED,
            curl_off_t c G_GNUC_UNUSED, curl_off_t d G_GNUC_UNUSED)
{
    const Outbound *outbound = data;

    return g_cancellable_is_cancelled(outbound->stop) || clock_awake() > outbound->deadline;
}

Outbound *
outbound_open(const OutboundSpec *spec, GCancellable *stop, GError **error)
{
    g_autoptr(Outbound) outbound = g_new0(Outbound, 1);
    CURL *curl = outbound->curl = curl_easy_init();

    outbound->stop = stop;
    outbound->deadline = clock_awake() + CONNECT_TIMEOUT_MS;
    curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)G_MAXINT);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, should_stop);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, outbound);
    if (!aim(outbound, spec, error))
        return NULL;

    CURLcode code = curl_easy_perform(curl);

    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 1L);
    if (code != CURLE_OK) {
        fail(error, ERROR_UNAVAILABLE, "%s", describe(code));
        return NULL;
    }
    curl_easy_getinfo(curl, CURLINFO_ACTIVESOCKET, &outbound->fd);
    return g_steal_pointer(&outbound);
}

gboolean
outbound_takes_urls(const Outbound *outbound)
{
    return outbound->takes_urls;
}

const char *
outbound_login(const Outbound *outbound)
{
    return outbound->login;
}

int
outbound_fd(const Outbound *outbound)
{
    return outbound->fd;
}

static gssize
as_system_call(CURLcode code, gsize size)
{
    errno = code == CURLE_AGAIN ? EAGAIN : EIO;
    return code == CURLE_OK ? (gssize)size : -1;
}

gssize
outbound_read(Outbound *outbound, char *bytes, gsize size)
{
    CURLcode code = curl_easy_recv(outbound->curl, bytes, size, &size);

    return as_system_call(code, size);
}

gssize
outbound_write(Outbound *outbound, const char *bytes, gsize size)
{
    CURLcode code = curl_easy_send(outbound->curl, bytes, size, &size);

    return as_system_call(code, size);
}
