/* When to end an agent's process, and what its end means. Pure. */
#pragma once

#include "lane.pb-c.h"
#include "streams/transcript.h"

typedef struct {
    const AgentConfig *agent;
    const BudgetConfig *budget;
    gint64 timeout_ms;
    double cap_usd; /* 0 if nothing is reserved */
    gboolean subscription;
} Limits;

/* None of these runs during declared waiting. */
typedef struct {
    gint64 working_ms;
    gint64 silent_ms;
    gint64 ended_ms; /* since its final event */
} Timers;

typedef enum {
    CUTOFF_NONE,
    CUTOFF_LINGERING,
    CUTOFF_OVERAGE,
    CUTOFF_API_ERROR, /* the CLI would go on retrying by itself, and keep the lane */
    CUTOFF_COST,
    CUTOFF_STEPS,
    CUTOFF_TIME,
    CUTOFF_SILENCE,
    CUTOFF_ASKED, /* by the service; never from ending_cutoff() */
} Cutoff;

Cutoff ending_cutoff(const Limits *limits, const Transcript *transcript, const Timers *timers);

/* How the call went, and what it cost by its output. `status` counts only without a cutoff. */
Call *ending_classify(const Limits *limits, const Transcript *transcript, Cutoff cutoff, int status,
                      gint64 now);

/* Sets the call's cost from `usage`: real or notional, as the agent is paid for. */
void ending_charge(Call *call, const Limits *limits, const Usage *usage, gboolean overage);

/* Sets its end, and its reason after the agent's name. */
void ending_set(Call *call, const Limits *limits, Call__End end, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

void ending_unavailable(Call *call, const Limits *limits, Wait wait, const char *detail);

/*
 * For an error from the model's server: sets the end and reason if we know the error, and returns
 * whether we do. `delay_ms` is the server's Retry-After, or 0.
 */
gboolean ending_explain(Call *call, const Limits *limits, int status, const char *message,
                        gint64 delay_ms, gint64 now);
