/*
 * One process of the agent service. The store's Roster says which lanes are in use, by anyone; a
 * Lane here is the job behind one of this runner's claims. The parts of a step are declared below.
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
    guint64 rest_until; /* in ticks: the machine could not start a lane, so take no run yet */

    /* Interned names of agents for which no queued task was waiting, since the last such news. */
    GHashTable *unwanted;
    guint64 unwanted_tick;

    gboolean served_is_current;
    gboolean waits_are_due, holding;
    guint64 waits_tick, activity_tick, prune_tick;
    gboolean reading_other_spend;
} Runner;

extern const ServiceClass runner_class;

/* roster.c */

/* How the agent is paid for, as this process is logged in to it. Never AUTO. */
AgentConfig__Billing roster_billing(const AgentConfig *agent);

/* Which agents this process serves. */
Roster__Runner *roster_describe(const Config *config, const char *instance);

/* Lends the transaction's roster, which is new if there is none yet. */
Roster *roster_get(Txn *txn);

/* Keeps this runner's entry true, and takes back the claims that nobody is working on. */
void roster_tend(Txn *txn, Runner *runner);
void roster_leave(Txn *txn, const char *instance);

/* FALSE if there is no night to work in. */
gboolean roster_read_facts(Txn *txn, Runner *runner, Facts *out_facts);

/* claim.c */

/* Takes all the runs that this runner has lanes for, and starts them. */
void claim_runs(Runner *runner);

/* order.c */

/* Fills in the task's part of `order`. FALSE if the task can no longer start. */
gboolean order_start_task(Txn *txn, const Config *config, const Run *run, const char *agent,
                          LaneOrder *order);

/* lanes.c */

void lanes_start(Runner *runner, const LaneOrder *order);
gboolean lanes_have(const Runner *runner, const char *token);

/* Stops the jobs of runs that were removed, and records what the others are doing. */
void lanes_tend(Runner *runner);

/* Gives the jobs a few seconds to save their work, and puts their runs back. */
void lanes_stop(Runner *runner);

/* settle.c */

/* Ends the claim: its cost, its run, its task and its agent. Harmless if that is done already. */
void settle_claim(Txn *txn, const Config *config, const char *token, const LaneReport *report);

/* A run that began at `started_at` has reached the agent's model. */
void settle_got_through(Txn *txn, const char *agent, gint64 started_at);

/* Ends a run without a task. */
void settle_answer(Txn *txn, Run *run, const char *failure);

/* The report of a run whose job gave none. `may_have_spent` charges it what it reserved. */
LaneReport *settle_in_absence(Input__Kind kind, const char *reason, gboolean may_have_spent);

/* waits.c */

/* Says on each task that cannot get an agent why not, and keeps the alerts for those causes. */
void waits_tend(Runner *runner);

/* chores.c */

extern const JobKind other_spend_job, prune_job;

void chores_read_other_spend(Runner *runner);
void chores_prune(Runner *runner);
