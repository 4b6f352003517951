/* Tells the board, the heartbeat and the user what the queue is waiting for. */
#include "runner.h"

#include "base/list.h"
#include "base/text.h"
#include "store/alerts.h"
#include "store/tasks.h"

#define BUDGET_SUBJECT "budget"

typedef struct {
    AgentRunner *runner;
    gboolean has_held_tasks;
    const char *budget_stop, *budget_window; /* why, if a task is held for it */
} WaitsPass;

static gboolean
is_our_wait(Wait wait)
{
    return wait == WAIT__AGENT_LIMIT || wait == WAIT__AGENT_DOWN || wait == WAIT__LOGIN ||
           wait == WAIT__BUDGET_WINDOW || wait == WAIT__BUDGET_STOP;
}

/*
 * Keeps a task's wait while its agent is retried during an outage. Otherwise every retry would
 * release and hold the whole queue again.
 */
static gboolean
is_still_held(const ScheduleFacts *facts, const Capacity *capacity, const Task *task)
{
    const AgentState *outage = schedule_outage(facts, capacity->agent->name);

    return outage != NULL && outage->wait == task->wait && !wait_needs_person(task->wait) &&
           (capacity->wait == WAIT__NOTHING || capacity->wait == WAIT__AGENT_DOWN);
}

static void
hold_task(WaitsPass *pass, Txn *txn, const ScheduleFacts *facts, const GPtrArray *capacities,
          const Task *task)
{
    const Config *config = facts->config;
    const TaskRules rules = task_rules(config);
    const Demand demand = { task_role(task, &rules), task->brief->agent, task->attempts + 1 };
    const Capacity *capacity = schedule_pick(config, capacities, &demand);

    if (task->wait != WAIT__NOTHING && !is_our_wait(task->wait))
        return;
    if (capacity == NULL) {
        g_autofree char *reason = g_strdup_printf("the config has no agent %s",
                                                  text_or(demand.wanted_agent, "that can do it"));

        pass->has_held_tasks = TRUE;
        tasks_hold(txn, config, task, WAIT__LOGIN, reason);
        return;
    }
    if (!is_still_held(facts, capacity, task))
        tasks_hold(txn, config, task, capacity->wait,
                   text_or(capacity->reason, "waiting for a lane"));
    if (capacity->wait == WAIT__BUDGET_STOP)
        pass->budget_stop = capacity->reason;
    if (capacity->wait == WAIT__BUDGET_WINDOW)
        pass->budget_window = capacity->reason;
}

static gboolean
is_in_a_lane(const Roster *roster, const Task *task)
{
    for (gsize i = 0; i < roster->n_claims; i++)
        if (g_str_equal(roster->claims[i]->task, task->id))
            return TRUE;
    return FALSE;
}

/* Open for as long as there is a `message`. */
static void
keep_alert(Txn *txn, Alert__Kind kind, const char *rule, const char *subject, const char *message)
{
    if (message != NULL)
        alerts_open(txn, kind, rule, subject, "%s", message);
    else
        alerts_clear(txn, rule, subject);
}

/* The alert for an outage or a bad login stays open through retries, until a run succeeds. */
static void
keep_agents_alerts(Txn *txn, const ScheduleFacts *facts, const GPtrArray *capacities,
                   const AgentState *state)
{
    const char *agent = state->name;
    const AgentState *outage =
        config_agent(facts->config, agent) != NULL ? schedule_outage(facts, agent) : NULL;
    const Wait wait = outage != NULL ? outage->wait : WAIT__NOTHING;
    const char *limit = NULL;

    FOR_EACH (Capacity, capacity, capacities)
        if (g_str_equal(capacity->agent->name, agent) && capacity->wait == WAIT__AGENT_LIMIT)
            limit = capacity->reason;
    keep_alert(txn, ALERT__KIND__NOTICE, "agent-limit", agent, limit);
    /* The heartbeat's probe opens this alert too, so touch it only if a run saw the outage. */
    if (state->wait == WAIT__AGENT_DOWN)
        keep_alert(txn, ALERT__KIND__FAULT, ALERT_AGENT_DOWN, agent,
                   wait == WAIT__AGENT_DOWN ? outage->reason : NULL);
    keep_alert(txn, ALERT__KIND__PERSON, "agent-login", agent,
               wait == WAIT__LOGIN ? outage->reason : NULL);
}

static gboolean
keep_waits(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    WaitsPass *pass = data;
    ScheduleFacts facts;

    *pass = (WaitsPass){ .runner = pass->runner };
    if (!roster_read_facts(txn, pass->runner, &facts))
        return TRUE;

    g_autoptr(GPtrArray) capacities = schedule_capacities(&facts);
    const GPtrArray *queued = tasks_in(txn, TASK__STATE__QUEUED, 0);
    const GPtrArray *reviewing = tasks_in(txn, TASK__STATE__REVIEWING, 0);

    FOR_EACH (Capacity, capacity, capacities)
        pass->has_held_tasks |= capacity->wait != WAIT__NOTHING;
    FOR_EACH (Task, task, queued)
        hold_task(pass, txn, &facts, capacities, task);
    FOR_EACH (Task, task, reviewing)
        if (!is_in_a_lane(facts.roster, task))
            hold_task(pass, txn, &facts, capacities, task);
    FOR_EACH (AgentState, state, facts.states)
        keep_agents_alerts(txn, &facts, capacities, state);
    keep_alert(txn, ALERT__KIND__PERSON, "budget-stop", BUDGET_SUBJECT, pass->budget_stop);
    keep_alert(txn, ALERT__KIND__NOTICE, "budget-window", BUDGET_SUBJECT, pass->budget_window);
    return TRUE;
}

/* A pass reads every queued task, so it is made on news, or once a second while anything waits. */
void
waits_step(AgentRunner *runner)
{
    const guint64 tick = service_ticks(runner->service);
    WaitsPass pass = { .runner = runner };

    if (!runner->waits_are_due && (!runner->has_held_tasks || tick == runner->waits_tick))
        return;
    if (!service_transact(runner->service, keep_waits, &pass))
        return;
    runner->waits_are_due = FALSE;
    runner->waits_tick = tick;
    runner->has_held_tasks = pass.has_held_tasks;
}
