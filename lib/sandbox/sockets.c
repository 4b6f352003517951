#include "sandbox/sockets.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

Fd
sockets_listen(const char *folder, const char *name, GError **error)
{
    g_auto(Fd) parent = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_auto(Fd) listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = { .sun_family = AF_UNIX };

    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", parent, name);
    unlink(address.sun_path);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, SOMAXCONN) != 0) {
        fail_errno(error, "cannot listen at %s/%s", folder, name);
        return -1;
    }
    return g_steal_fd(&listener);
}

/* A failure needs no report: init then never says that it started. */
void
sockets_send_start(Fd channel, char *const *env)
{
    g_autoptr(GByteArray) order = g_byte_array_new();

    for (; env != NULL && *env != NULL; env++)
        g_byte_array_append(order, (const guint8 *)*env, strlen(*env) + 1);

    guint32 size = order->len;

    g_byte_array_prepend(order, (const guint8 *)&size, sizeof size);
    for (gssize at = 0, sent = 0; at < order->len && sent >= 0; at += sent)
        sent = TEMP_FAILURE_RETRY(send(channel, order->data + at, order->len - at, MSG_NOSIGNAL));
}

gssize
sockets_receive(Fd channel, guint8 *out_byte, Fd *out_handed)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(Fd))];
    guint8 byte = 0;
    struct msghdr message = { .msg_iov = &(struct iovec){ &byte, 1 },
                              .msg_iovlen = 1,
                              .msg_control = control,
                              .msg_controllen = sizeof control };
    const gssize size = recvmsg(channel, &message, MSG_CMSG_CLOEXEC);
    const struct cmsghdr *header = size > 0 ? CMSG_FIRSTHDR(&message) : NULL;

    *out_byte = byte;
    *out_handed = -1;
    if (header != NULL && header->cmsg_type == SCM_RIGHTS)
        memcpy(out_handed, CMSG_DATA(header), sizeof(Fd));
    return size;
}
