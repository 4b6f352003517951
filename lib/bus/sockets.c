#include "bus/sockets.h"

#include "base/error.h"
#include "base/site.h"

typedef struct {
    GSource source;
    zsock_t *socket;
} SocketSource;

zsock_t *
bus_socket_open(int type, GError **error)
{
    gboolean binds = type == ZMQ_XSUB || type == ZMQ_XPUB;
    gboolean inward = type == ZMQ_PUB || type == ZMQ_XSUB;
    g_autofree char *path = site_socket(inward ? "bus-in.sock" : "bus-out.sock");
    g_autofree char *endpoint = g_strconcat("ipc://", path, NULL);

    zsys_handler_set(NULL); /* Or czmq takes SIGINT and SIGTERM for itself. */

    zsock_t *socket = zsock_new(type);

    zsock_set_linger(socket, 0);
    zsock_set_maxmsgsize(socket, BUS_LARGEST_MESSAGE);
    zsock_set_reconnect_ivl(socket, 5);
    zsock_set_reconnect_ivl_max(socket, 250);
    if ((binds ? zmq_bind : zmq_connect)(zsock_resolve(socket), endpoint) != 0) {
        fail_errno(error, "cannot open the bus at %s", endpoint);
        zsock_destroy(&socket);
    }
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
dispatch(GSource *source G_GNUC_UNUSED, GSourceFunc readable, gpointer data)
{
    return readable(data);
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
