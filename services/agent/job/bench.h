/* What the parts of a lane's job work with. */
#pragma once

#include "job/ending.h"
#include "logs/logs.h"
#include "slot/slot.h"

/* Files in the slot's exchange folder. */
#define BENCH_RESULT "result.json"
#define BENCH_BATON "baton.md"
#define BENCH_INPUT "input.json"
#define BENCH_PATCH "change.patch"

typedef struct {
    const LaneOrder *order;
    const AgentConfig *agent;
    Slot *slot; /* NULL for a `url` agent without a task */
    LogWriter *log;

    LaneProgress *reported;
    gint64 reported_at;
    gboolean stop_asked;
} Bench;

/* Whether the service has asked for a stop. It does not block. */
gboolean bench_should_stop(Bench *bench);

/* Tells the service, if this is news and it has not just been told. `pulse` may be NULL. */
void bench_report(Bench *bench, const Activity *activity, const SandboxProgress *pulse,
                  gboolean called, gboolean answered);

/* A SandboxOutput that writes to the log. */
void bench_log(gpointer bench, const char *text, gsize size);

Limits bench_limits(const Bench *bench);

/* These call the agent, and fail only if the sandbox does. */
Call *call_in_sandbox(Bench *bench, const char *prompt, GError **error);
Call *call_over_http(Bench *bench, const char *prompt);
