/* A socket stays in the network in which it was made, so the job can serve these from outside. */
#include "listeners.h"

#include "sandbox/channel.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static void
send_descriptor(int channel, char kind, int descriptor)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = { 0 };
    struct iovec byte = { &kind, 1 };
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

/* Failing is harmless: the port is taken, or the machine has no IPv6. */
static void
hand_out(int channel, const struct sockaddr *address, socklen_t size)
{
    int listener = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK, 0);

    if (listener < 0)
        return;
    if (bind(listener, address, size) == 0 && listen(listener, SOMAXCONN) == 0)
        send_descriptor(channel, CHANNEL_LISTENER, listener);
    close(listener);
}

/* Whether the job has set that variable. */
static bool
listen_on_ports(int channel, const char *variable)
{
    char *ports = getenv(variable);

    if (ports == NULL)
        return false;
    for (long port; (port = strtol(ports, &ports, 10)) > 0;) {
        struct sockaddr_in four = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
        struct sockaddr_in6 six = { AF_INET6, htons(port), .sin6_addr = IN6ADDR_LOOPBACK_INIT };

        hand_out(channel, (struct sockaddr *)&four, sizeof four);
        if (port != CHANNEL_PROXY_PORT) /* That is only ever named by its IPv4 address. */
            hand_out(channel, (struct sockaddr *)&six, sizeof six);
    }
    unsetenv(variable);
    return true;
}

void
listeners_hand_out(int channel)
{
    int counters =
        listen_on_ports(channel, CHANNEL_PORTS_VARIABLE) ? open("/proc/net/snmp", O_RDONLY) : -1;

    if (counters >= 0) {
        send_descriptor(channel, CHANNEL_COUNTERS, counters);
        close(counters);
    }
}

void
listeners_hand_out_decoys(int channel)
{
    listen_on_ports(channel, CHANNEL_DECOYS_VARIABLE);
}
