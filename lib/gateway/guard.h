/* Applies the policy for all of a gateway's threads, and notes what it learned and refused. */
#pragma once

#include "gateway/gateway.h"

typedef struct {
    GatewaySpec spec;
    GCancellable *stop;
    GMutex finding; /* held during `find_more` */
    GMutex noting;
    GPtrArray *learned, *refused;
} GatewayGuard;

void guard_init(GatewayGuard *guard, const GatewaySpec *spec);
void guard_clear(GatewayGuard *guard);

/*
 * Whether the sandbox may go there. If so, `*out_addresses` has every address that it may use, for
 * g_resolver_free_addresses(); none if the name is unknown here, though a proxy may know it.
 */
gboolean guard_admit(GatewayGuard *guard, const char *host, int port, GList **out_addresses);

/* The addresses of a host that needs no permission. */
GList *guard_resolve(const GatewayGuard *guard, const char *host);
