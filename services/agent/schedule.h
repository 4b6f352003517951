/* Which agent may take which run now, and why one may not. Pure. */
#pragma once

#include "config/config.pb-c.h"
#include "night.pb-c.h"
#include "run.pb-c.h"

#include <glib.h>

typedef struct {
    const Config *config;
    const Night *night;
    const Roster *roster;
    const GPtrArray *states; /* of AgentState */
    const Ledger *ledger;    /* may be NULL */
    const char *runner;      /* who is asking */
    gint64 now;
} ScheduleFacts;

typedef struct {
    const AgentConfig *agent;
    Wait wait; /* why no runner can call it; a lane that is merely in use is no wait */
    char *reason;
    guint free_lanes;           /* that the asking runner may take */
    double reserve_usd;         /* for each of them */
    gboolean subscription;      /* its dollars are notional */
    gboolean needs_other_spend; /* first: the figure from ccusage is too old */
} Capacity;

/* One for each agent of the config. */
GPtrArray *schedule_capacities(const ScheduleFacts *facts);

/* What a run asks of an agent. */
typedef struct {
    Run__Role role;
    const char *wanted_agent; /* by its brief, or "" */
    guint attempt;
} Demand;

/*
 * Lends the capacity of the agent that should take the run: of those that suit it, the first with a
 * free lane, or else the one most likely to get one. NULL if none suits it.
 */
const Capacity *schedule_pick(const Config *config, const GPtrArray *capacities,
                              const Demand *demand);

/*
 * Lends the agent's state if it became unavailable tonight and has not answered since; else NULL.
 */
const AgentState *schedule_outage(const ScheduleFacts *facts, const char *agent);

/* How long to leave an agent alone when its server has not said. `setbacks` counts from 1. */
gint64 schedule_retry_delay_ms(Wait wait, guint setbacks);
