/* A connection out of the gateway, through the user's proxy if they have one for that host. */
#pragma once

#include <gio/gio.h>

typedef struct {
    const char *host;
    int port;
    gboolean with_tls;      /* we speak it, and trust the user's certificates */
    gboolean is_plain_http; /* so a proxy that forwards requests needs no tunnel */
    GList *addresses;       /* of GInetAddress: a direct connection goes to no other */
} OutboundSpec;

typedef struct Outbound Outbound;

Outbound *outbound_open(const OutboundSpec *spec, GCancellable *stop, GError **error);
void outbound_free(Outbound *outbound);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outbound, outbound_free)

/* Whether the other end is a proxy that takes a request with a whole URL. */
gboolean outbound_takes_urls(const Outbound *outbound);

/* Lends the header with which to log in to that proxy, or NULL. */
const char *outbound_login(const Outbound *outbound);

/* For poll(). TLS may hold bytes that it does not show, so read until there are none first. */
int outbound_fd(const Outbound *outbound);

/* Like recv() and send() on a socket that does not block. */
gssize outbound_read(Outbound *outbound, char *bytes, gsize size);
gssize outbound_write(Outbound *outbound, const char *bytes, gsize size);
