/* A run's services, as its job sees them. nightshift-init starts them, and says how it goes. */
#pragma once

#include "base/files.h"
#include "sandbox/plan.h"

typedef struct {
    ServiceConfig *const *all;
    gsize count, ready;
    gboolean shares_network;
    Fd turn;           /* a lock, held if the network is shared */
    gint64 started_at; /* of the next that is not ready; 0 until the sandbox starts */
    char *awaited;
} RunServices;

RunServices services_of_run(const Config *config, const SandboxSpec *spec);
void services_clear(RunServices *services);

/*
 * On the machine's own network, two sandboxes' services would want the same ports, and tests would
 * reach the wrong one. So such runs take turns. This tries to take one, and does not block.
 */
gboolean services_take_turn(RunServices *services, GError **error);
gboolean services_lack_turn(const RunServices *services);

/* Tells init what to start, and starts the clock. */
void services_order(RunServices *services, SandboxPlan *plan);

void services_note_ready(RunServices *services);

/* The one that is being started, or NULL. */
const ServiceConfig *services_pending(const RunServices *services);
gboolean services_are_late(const RunServices *services);

/* Lends what the run is waiting for, or NULL. */
const char *services_awaited(RunServices *services);
