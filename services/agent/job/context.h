/* What the parts of a lane's job work with. */
#pragma once

#include "job/ending.h"
#include "logs/logs.h"
#include "slot/slot.h"

/* Files in the slot's exchange folder. */
#define EXCHANGE_RESULT "result.json"
#define EXCHANGE_BATON "baton.md"
#define EXCHANGE_INPUT "input.json"
#define EXCHANGE_PATCH "change.patch"

typedef struct {
    const LaneOrder *order;
    const AgentConfig *agent;
    Slot *slot; /* NULL for a `url` agent without a task */
    LogWriter *log;
    GString *unlogged;         /* may be the start of a secret */
    SandboxResult *no_service; /* set if the agent was not called, for want of a service */

    LaneProgress *reported;
    gint64 reported_at;
    gboolean stop_asked;
} LaneContext;

/* Whether the service has asked for a stop. It does not block. */
gboolean context_should_stop(LaneContext *lane);

/* Reports changed progress to the service, at a limited rate. `sandbox` may be NULL. */
void context_report(LaneContext *lane, const Activity *activity, const SandboxProgress *sandbox,
                    gboolean called, gboolean answered);

/* A SandboxOutput that writes to the log. An empty piece writes what has been held back. */
void context_log(gpointer lane, const char *text, gsize size);

Limits context_limits(const LaneContext *lane);

/* Tells the slot of every key that a call of `agent` would be given now. */
void call_add_keys(Slot *slot, const AgentConfig *agent);

/* These call the agent, and fail only if the sandbox does. */
Call *call_in_sandbox(LaneContext *lane, const char *prompt, GError **error);
Call *call_over_http(LaneContext *lane, const char *prompt);
