#include "proxy.h"

#include "base/error.h"
#include "base/files.h"
#include "base/site.h"
#include "bus/sockets.h"

#include <sys/file.h>

gboolean
proxy_run(GError **error)
{
    g_autofree char *lock_path = site_path("bus.lock");
    /* ZeroMQ lets another proxy bind the same socket file, and steal all new clients. */
    g_auto(Fd) lock = files_lock(lock_path, LOCK_EX | LOCK_NB, error);
    zsock_t *in = lock >= 0 ? bus_socket_open(ZMQ_XSUB, error) : NULL;
    zsock_t *out = in != NULL ? bus_socket_open(ZMQ_XPUB, error) : NULL;

    if (out != NULL) {
        /* Subscribed to everything, so that no publisher has to wait to learn who listens. */
        zsock_send(in, "b", "\1", (size_t)1);
        g_message("listening");
        while (zmq_proxy(zsock_resolve(in), zsock_resolve(out), NULL) != 0 && errno == EINTR)
            continue;
        fail_errno(error, "the proxy stopped");
    }
    zsock_destroy(&in);
    zsock_destroy(&out);
    return FALSE;
}
