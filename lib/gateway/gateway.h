/*
 * A sandbox's only way out. It serves listening sockets that were opened inside the sandbox, from
 * threads of the process that runs the sandbox, so it is outside and cannot outlive its job.
 *
 * On GATEWAY_PORT it is an HTTP proxy that obeys a policy, and it serves the model routes. A
 * listener on any other port leads to the same port on the machine's loopback. It never opens a
 * client's TLS.
 */
#pragma once

#include "gateway/policy.h"
#include "gateway/routes.h"

typedef struct Gateway Gateway;

typedef struct {
    const GatewayPolicy *policy;
    const ModelRoutes *routes; /* or NULL */
    /*
     * Optional. Asked before each refusal, for rules that were too costly to find beforehand or
     * that have come up since. It may take seconds, and is called on one thread at a time.
     */
    void (*find_more)(gpointer data, GatewayPolicy *out_policy, GCancellable *stop);
    gpointer data;
} GatewaySpec;

/* What the spec points to must outlive the gateway. */
Gateway *gateway_new(const GatewaySpec *spec);

/* Takes a listening socket that does not block. */
void gateway_serve(Gateway *gateway, Fd listener);

/*
 * Ends every connection, and frees the gateway. Each list, unless NULL, gains rules: for the hosts
 * that were reached only because the policy is learning, and for those that were refused.
 */
void gateway_finish(Gateway *gateway, GPtrArray *learned, GPtrArray *refused);

/* Why `rule` was refused, and how to allow it, for whoever reads a command's output. */
char *gateway_explain(const char *rule);
