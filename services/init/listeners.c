/* A socket stays in the network in which it was made, so the job can serve these from outside. */
#include "listeners.h"

#include "sandbox/channel.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static void
send_descriptor(int channel, int descriptor)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = { 0 };
    struct iovec byte = { &(char){ CHANNEL_LISTENER }, 1 };
    struct msghdr message = {
        .msg_iov = &byte, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control
    };
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);

    *header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof descriptor),
                                .cmsg_level = SOL_SOCKET,
                                .cmsg_type = SCM_RIGHTS };
    memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
    sendmsg(channel, &message, MSG_NOSIGNAL);
}

/* Failing is harmless: the port was named twice, or the machine has no IPv6. */
static void
hand_out(int channel, const struct sockaddr *address, socklen_t size)
{
    int listener = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK, 0);

    if (listener < 0)
        return;
    if (bind(listener, address, size) == 0 && listen(listener, SOMAXCONN) == 0)
        send_descriptor(channel, listener);
    close(listener);
}

void
listeners_hand_out(int channel)
{
    char *ports = getenv(CHANNEL_PORTS_VARIABLE);

    for (long port, count = 0; ports != NULL && (port = strtol(ports, &ports, 10)) > 0; count++) {
        struct sockaddr_in four = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
        struct sockaddr_in6 six = { AF_INET6, htons(port), .sin6_addr = IN6ADDR_LOOPBACK_INIT };

        hand_out(channel, (struct sockaddr *)&four, sizeof four);
        if (count > 0) /* The first is the proxy, which is only ever named by its IPv4 address. */
            hand_out(channel, (struct sockaddr *)&six, sizeof six);
    }
    unsetenv(CHANNEL_PORTS_VARIABLE);
}
