#include "listener.h"

#include "base/error.h"
#include "base/text.h"
#include "weblink/weblink.h"

#include <string.h>
#include <sys/random.h>

#define TOKEN_BYTES 16

static char *
new_token(GError **error)
{
    guint64 bits[TOKEN_BYTES / sizeof(guint64)];

    if (getrandom(bits, sizeof bits, 0) != sizeof bits) {
        fail_errno(error, "cannot make a token");
        return NULL;
    }
    return g_strdup_printf("%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x", bits[0],
                           bits[1]);
}

/* Its port is 0 if any will do. */
static GInetSocketAddress *
wanted_address(GError **error)
{
    const char *text = text_or(g_getenv(WEB_LISTEN_VARIABLE), "127.0.0.1");
    g_autoptr(GSocketConnectable) parsed = g_network_address_parse(text, 0, NULL);
    GSocketAddress *address = NULL;

    if (parsed != NULL)
        address = g_inet_socket_address_new_from_string(
            g_network_address_get_hostname(G_NETWORK_ADDRESS(parsed)),
            g_network_address_get_port(G_NETWORK_ADDRESS(parsed)));
    if (address == NULL)
        fail(error, ERROR_INVALID,
             WEB_LISTEN_VARIABLE " is '%s', which is not an address such as 127.0.0.1:8722", text);
    return G_INET_SOCKET_ADDRESS(address);
}

/* NULL if no link is kept, or the file holds something else. */
static GUri *
kept_link(void)
{
    g_autofree char *link = weblink_kept();
    g_autoptr(GUri) uri = link != NULL ? g_uri_parse(link, G_URI_FLAGS_NONE, NULL) : NULL;

    return uri != NULL && g_uri_get_port(uri) > 0 &&
                   g_regex_match_simple("^/[0-9a-f]{32}/$", g_uri_get_path(uri), 0, 0)
               ? g_steal_pointer(&uri)
               : NULL;
}

/* Another port would break the bookmark in silence, so one that is taken is an error. */
static Http *
listen_as_before(WebListener *listener, GInetAddress *bound, guint16 port, HttpHandler handler,
                 gpointer data, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(GSocketAddress) address = g_inet_socket_address_new(bound, port);
    Http *http =
        http_listen(G_INET_SOCKET_ADDRESS(address), &listener->policy, handler, data, &problem);

    if (http == NULL)
        fail(error, ERROR_FAILED,
             "%s; free that port, or get another with `nightshift web --new-link`",
             problem->message);
    return http;
}

static char *
link_to(const WebListener *listener, GInetAddress *bound)
{
    g_autofree char *address = g_inet_address_to_string(bound);
    g_autofree char *path = g_strconcat("/", listener->policy.token, "/", NULL);
    const char *loopback =
        g_inet_address_get_family(bound) == G_SOCKET_FAMILY_IPV6 ? "::1" : "127.0.0.1";
    const char *host =
        text_or(listener->policy.name, g_inet_address_get_is_any(bound) ? loopback : address);

    return g_uri_join(G_URI_FLAGS_NONE, "http", NULL, host, http_port(listener->http), path, NULL,
                      NULL);
}

/* Returns the link. */
static char *
start(WebListener *listener, HttpHandler handler, gpointer data, GError **error)
{
    g_autoptr(GInetSocketAddress) wanted = wanted_address(error);

    if (wanted == NULL)
        return NULL;

    GInetAddress *bound = g_inet_socket_address_get_address(wanted);
    g_autoptr(GUri) kept = kept_link();

    listener->policy.name = text_or(g_getenv(WEB_HOST_VARIABLE), NULL);
    listener->policy.any_address = !g_inet_address_get_is_loopback(bound);
    g_free(listener->policy.token);
    listener->policy.token =
        kept != NULL ? g_strndup(g_uri_get_path(kept) + 1, 2 * TOKEN_BYTES) : new_token(error);
    if (listener->policy.token == NULL)
        return NULL;
    listener->http =
        kept != NULL && g_inet_socket_address_get_port(wanted) == 0
            ? listen_as_before(listener, bound, g_uri_get_port(kept), handler, data, error)
            : http_listen(wanted, &listener->policy, handler, data, error);
    return listener->http != NULL ? link_to(listener, bound) : NULL;
}

void
listener_open(WebListener *listener, HttpHandler handler, gpointer data)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GError) unpublished = NULL;
    g_autofree char *link = start(listener, handler, data, &error);
    g_auto(Fd) earlier = listener->published;

    listener->published = error != NULL ? weblink_publish_problem(error->message, &unpublished)
                                        : weblink_publish(link, &unpublished);
    if (listener->published < 0)
        g_clear_pointer(&listener->http, http_close);
    if (listener->http != NULL) {
        g_message("serving on port %u", http_port(listener->http));
        return;
    }

    const char *problem = (error != NULL ? error : unpublished)->message;

    if (g_strcmp0(problem, listener->problem) != 0)
        g_warning("%s", problem);
    text_set(&listener->problem, problem);
}

gboolean
listener_is_revoked(const WebListener *listener)
{
    g_autofree char *link = weblink_kept();

    return link == NULL || strstr(link, listener->policy.token) == NULL;
}

void
listener_close(WebListener *listener)
{
    files_close(listener->published);
    g_clear_pointer(&listener->http, http_close);
    g_free(listener->policy.token);
    g_free(listener->problem);
}
