#include "bus/sockets.h"

#include "base/error.h"
#include "base/network.h"
#include "base/site.h"
#include "bus/curve.h"

typedef struct {
    GSource source;
    zsock_t *socket;
} SocketSource;

static gboolean
is_proxy(zsock_t *socket)
{
    return zsock_type(socket) == ZMQ_XSUB || zsock_type(socket) == ZMQ_XPUB;
}

static gboolean
is_inward(zsock_t *socket)
{
    return zsock_type(socket) == ZMQ_PUB || zsock_type(socket) == ZMQ_XSUB;
}

static gboolean
attach(zsock_t *socket, const char *endpoint, GError **error)
{
    return (is_proxy(socket) ? zmq_bind : zmq_connect)(zsock_resolve(socket), endpoint) == 0 ||
           fail_errno(error, "cannot open the bus at %s", endpoint);
}

static gboolean
attach_locally(zsock_t *socket, GError **error)
{
    g_autofree char *path = site_socket(is_inward(socket) ? "bus-in.sock" : "bus-out.sock");
    g_autofree char *endpoint = g_strconcat("ipc://", path, NULL);

    return attach(socket, endpoint, error);
}

static gboolean
attach_over_tcp(zsock_t *socket, const char *host, int first_port, GError **error)
{
    g_autofree char *endpoint = g_uri_join(G_URI_FLAGS_NONE, "tcp", NULL, host,
                                           first_port + !is_inward(socket), "", NULL, NULL);

    zsock_set_ipv6(socket, strchr(host, ':') != NULL);
    zsock_set_heartbeat_ivl(socket, 5000); /* Or a connection cut by a partition would linger. */
    return attach(socket, endpoint, error);
}

static gboolean
join_site(zsock_t *socket, GError **error)
{
    g_auto(Address) address = { 0 };

    if (is_proxy(socket))
        return network_listen_address(&address, error) && attach_locally(socket, error) &&
               (address.host == NULL ||
                (curve_set_server(socket, error) &&
                 attach_over_tcp(socket, address.host, address.port + 1, error)));
    if (site_is_runner())
        return network_parse_variable(SITE_BUS_VARIABLE, &address, error) &&
               curve_set_client(socket, error) &&
               attach_over_tcp(socket, address.host, address.port, error);
    return attach_locally(socket, error);
}

zsock_t *
bus_socket_open(int type, GError **error)
{
    zsys_handler_set(NULL); /* Or czmq takes SIGINT and SIGTERM for itself. */

    zsock_t *socket = zsock_new(type);

    zsock_set_linger(socket, 0);
    zsock_set_maxmsgsize(socket, BUS_LARGEST_MESSAGE);
    zsock_set_reconnect_ivl(socket, 5);
    zsock_set_reconnect_ivl_max(socket, 250);
    if (!join_site(socket, error))
        zsock_destroy(&socket);
    return socket;
}

/* The descriptor only signals edges, so the socket is asked both before and after each poll. */
static gboolean
has_message(GSource *source)
{
    return (zsock_events(((SocketSource *)source)->socket) & ZMQ_POLLIN) != 0;
}

static gboolean
prepare(GSource *source, int *timeout)
{
    *timeout = -1;
    return has_message(source);
}

static gboolean
dispatch(GSource *source, GSourceFunc readable, gpointer data)
{
    /* GLib also dispatches for a mere signal on the descriptor, when a read would block. */
    return has_message(source) ? readable(data) : G_SOURCE_CONTINUE;
}

guint
bus_socket_watch(zsock_t *socket, GSourceFunc readable, gpointer data)
{
    static GSourceFuncs funcs = { .prepare = prepare, .check = has_message, .dispatch = dispatch };
    g_autoptr(GSource) source = g_source_new(&funcs, sizeof(SocketSource));

    ((SocketSource *)source)->socket = socket;
    g_source_add_unix_fd(source, zsock_fd(socket), G_IO_IN);
    g_source_set_callback(source, readable, data, NULL);
    return g_source_attach(source, NULL);
}
