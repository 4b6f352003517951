#include "door.h"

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
    const char *text = text_or(g_getenv(DOOR_LISTEN_VARIABLE), "127.0.0.1");
    g_autoptr(GSocketConnectable) parsed = g_network_address_parse(text, 0, NULL);
    GSocketAddress *address = NULL;

    if (parsed != NULL)
        address = g_inet_socket_address_new_from_string(
            g_network_address_get_hostname(G_NETWORK_ADDRESS(parsed)),
            g_network_address_get_port(G_NETWORK_ADDRESS(parsed)));
    if (address == NULL)
        fail(error, ERROR_INVALID,
             DOOR_LISTEN_VARIABLE " is '%s', which is not an address such as 127.0.0.1:8722", text);
    return G_INET_SOCKET_ADDRESS(address);
}

static gboolean
listen_as_before(Door *door, GInetSocketAddress *wanted, HttpHandler handler, gpointer data)
{
    g_autofree char *link = weblink_inherit();
    g_autoptr(GUri) old = link != NULL ? g_uri_parse(link, G_URI_FLAGS_NONE, NULL) : NULL;
    guint16 port = g_inet_socket_address_get_port(wanted);

    if (old == NULL || strlen(g_uri_get_path(old)) != 2 * TOKEN_BYTES + strlen("//") ||
        (port != 0 && port != g_uri_get_port(old)))
        return FALSE;

    g_autoptr(GSocketAddress) address =
        g_inet_socket_address_new(g_inet_socket_address_get_address(wanted), g_uri_get_port(old));

    door->http = http_listen(G_INET_SOCKET_ADDRESS(address), &door->guard, handler, data, NULL);
    if (door->http != NULL)
        door->guard.token = g_strndup(g_uri_get_path(old) + 1, 2 * TOKEN_BYTES);
    return door->http != NULL;
}

static char *
link_to(const Door *door, GInetAddress *bound)
{
    g_autofree char *address = g_inet_address_to_string(bound);
    g_autofree char *path = g_strconcat("/", door->guard.token, "/", NULL);
    const char *loopback =
        g_inet_address_get_family(bound) == G_SOCKET_FAMILY_IPV6 ? "::1" : "127.0.0.1";
    const char *host =
        text_or(door->guard.name, g_inet_address_get_is_any(bound) ? loopback : address);

    return g_uri_join(G_URI_FLAGS_NONE, "http", NULL, host, http_port(door->http), path, NULL,
                      NULL);
}

/* Returns the link. */
static char *
start(Door *door, HttpHandler handler, gpointer data, GError **error)
{
    g_autoptr(GInetSocketAddress) wanted = wanted_address(error);

    if (wanted == NULL)
        return NULL;

    GInetAddress *bound = g_inet_socket_address_get_address(wanted);

    door->guard.name = text_or(g_getenv(DOOR_HOST_VARIABLE), NULL);
    door->guard.any_address = !g_inet_address_get_is_loopback(bound);
    g_clear_pointer(&door->guard.token, g_free);
    if (!listen_as_before(door, wanted, handler, data) &&
        (door->guard.token = new_token(error)) != NULL)
        door->http = http_listen(wanted, &door->guard, handler, data, error);
    return door->http != NULL ? link_to(door, bound) : NULL;
}

void
door_open(Door *door, HttpHandler handler, gpointer data)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GError) unpublished = NULL;
    g_autofree char *link = start(door, handler, data, &error);
    g_auto(Fd) earlier = door->published;

    door->published = weblink_publish(error != NULL ? error->message : link, &unpublished);
    if (door->published < 0)
        g_clear_pointer(&door->http, http_close);
    if (door->http != NULL) {
        g_message("serving on port %u", http_port(door->http));
        return;
    }

    const char *problem = (error != NULL ? error : unpublished)->message;

    if (g_strcmp0(problem, door->problem) != 0)
        g_warning("%s", problem);
    text_set(&door->problem, problem);
}

void
door_close(Door *door)
{
    weblink_withdraw(door->published);
    g_clear_pointer(&door->http, http_close);
    g_free(door->guard.token);
    g_free(door->problem);
}
