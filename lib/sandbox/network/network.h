/* The network of one run: what its gateway allows, and how the command is told of the gateway. */
#pragma once

#include "gateway/gateway.h"
#include "sandbox/plan.h"

/* Adds to the plan's environment and view. Call it before the view is final. */
RunNetwork *run_network_new(SandboxPlan *plan, GError **error);
void run_network_free(RunNetwork *network);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunNetwork, run_network_free)

/* Takes a descriptor that init has handed out, as CHANNEL_LISTENER or CHANNEL_COUNTERS. */
void run_network_take(RunNetwork *network, char kind, Fd handed);

/*
 * When the command has ended: stops the gateway, and fills the spec's lists. Returns a line about
 * each host that was refused, for the command's output.
 */
char *run_network_finish(RunNetwork *network, SandboxResult *result);
