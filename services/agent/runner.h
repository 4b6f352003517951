/*
 * One process of the agent service, called a runner. A lane is room for one call to an agent. The
 * Roster in the store lists the lanes that all runners have claimed.
 *
 * A run goes through these files in order: claim.c takes it off the queue, order.c gathers what its
 * job needs, lanes.c starts and watches the job (job/lane.c, in a worker process), and finish.c
 * records the result. Calls go only that way: finish.c never calls lanes.c, and lanes.c never calls
 * claim.c.
 */
#pragma once

#include "lane.pb-c.h"
#include "schedule.h"
#include "service/service.h"

#define ALERT_AGENT_DOWN "agent-down"

typedef struct {
    Service *service;
    Roster__Runner *served; /* as it should stand in the roster */
    GPtrArray *lanes;
    gboolean stopping;
    guint64 paused_until; /* in ticks: the machine could not start a lane, so take no run yet */

    /* Interned names of the agents that no queued task can use. See take_tasks() in claim.c. */
    GHashTable *unwanted;
    guint64 unwanted_tick;

    gboolean served_is_current;
    gboolean waits_are_due, has_held_tasks;
    guint64 waits_tick, activity_tick, prune_tick;
    gboolean reading_other_spend;
} AgentRunner;

/* roster.c */

/* How the agent is paid for, as this process is logged in to it. Never AUTO. */
AgentConfig__Billing roster_billing(const AgentConfig *agent);

/* Which agents this process serves. */
Roster__Runner *roster_describe(const Config *config, const char *instance);

/* Lends the transaction's roster, which is new if there is none yet. */
Roster *roster_get(Txn *txn);

/* Adds or updates this runner's entry, and removes the entries of dead runners. */
void roster_register(Txn *txn, const Roster__Runner *ours);
void roster_leave(Txn *txn, const char *instance);

/* FALSE if there is no night to work in. */
gboolean roster_read_facts(Txn *txn, AgentRunner *runner, ScheduleFacts *out_facts);

/* claim.c */

/* Takes all the runs that this runner has lanes for, and starts them. */
void claim_runs(AgentRunner *runner);

/* order.c */

/* Fills in the task's part of `order`. FALSE if the task can no longer start. */
gboolean order_start_task(Txn *txn, const Config *config, const Run *run, const char *agent,
                          LaneOrder *order);

/* lanes.c */

void lanes_start(AgentRunner *runner, const LaneOrder *order);

/* Finishes the claims that no job is working on, such as those of a dead runner. */
void lanes_recover_abandoned(Txn *txn, const AgentRunner *runner);

/*
 * Stops the jobs of runs that were removed or interrupted, and records what the others are doing.
 */
void lanes_step(AgentRunner *runner);

/* Gives the jobs a few seconds to save their work, and puts their runs back. */
void lanes_stop(AgentRunner *runner);

/* finish.c */

/* Ends the claim: its cost, its run, its task and its agent. Harmless if that is done already. */
void finish_claim(Txn *txn, const Config *config, const char *token, const LaneReport *report);

/* Ends the agent's outage, if the run that has just reached its model started after it began. */
void finish_outage(Txn *txn, const char *agent, gint64 started_at);

/* Ends a run without a task. */
void finish_run_without_task(Txn *txn, Run *run, const char *failure);

/* The report of a run whose job gave none. `may_have_spent` charges it what it reserved. */
LaneReport *finish_fallback_report(Input__Kind kind, const char *reason, gboolean may_have_spent);

/* waits.c */

/* Sets a wait on each task that cannot get an agent, and opens and clears the matching alerts. */
void waits_step(AgentRunner *runner);

/* upkeep.c */

extern const JobKind other_spend_job, prune_job;

void upkeep_read_other_spend(AgentRunner *runner);
void upkeep_prune(AgentRunner *runner);
