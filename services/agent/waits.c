/* Tells the board, the heartbeat and the user what the queue is waiting for. */
#include "runner.h"

#include "base/list.h"
#include "base/text.h"
#include "store/alerts.h"
#include "store/tasks.h"

#define BUDGET_SUBJECT "budget"

typedef struct {
    Runner *runner;
    gboolean holding;
    const char *budget_stop, *budget_window; /* why, if a task is held for it */
} Pass;

static gboolean
is_our_wait(Wait wait)
{
    return wait == WAIT__AGENT_LIMIT || wait == WAIT__AGENT_DOWN || wait == WAIT__LOGIN ||
           wait == WAIT__BUDGET_WINDOW || wait == WAIT__BUDGET_STOP;
}

/* A long outage is one wait: a queue of a thousand is not released and held again at each try. */
static gboolean
is_still_held(const Facts *facts, const Outlook *outlook, const Task *task)
{
    const AgentState *setback = schedule_setback(facts, outlook->agent->name);

    return setback != NULL && setback->wait == task->wait && !wait_needs_person(task->wait) &&
           (outlook->wait == WAIT__NOTHING || outlook->wait == WAIT__AGENT_DOWN);
}

static void
hold_task(Pass *pass, Txn *txn, const Facts *facts, const GPtrArray *outlooks, const Task *task)
{
    const Config *config = facts->config;
    const TaskRules rules = task_rules(config);
    const Demand demand = { task_role(task, &rules), task->brief->agent, task->attempts + 1 };
    const Outlook *outlook = schedule_pick(config, outlooks, &demand);

    if (task->wait != WAIT__NOTHING && !is_our_wait(task->wait))
        return;
    if (outlook == NULL) {
        g_autofree char *reason = g_strdup_printf("the config has no agent %s",
                                                  text_or(demand.wanted_agent, "that can do it"));

        pass->holding = TRUE;
        tasks_hold(txn, config, task, WAIT__LOGIN, reason);
        return;
    }
    if (!is_still_held(facts, outlook, task))
        tasks_hold(txn, config, task, outlook->wait,
                   text_or(outlook->reason, "waiting for a lane"));
    if (outlook->wait == WAIT__BUDGET_STOP)
        pass->budget_stop = outlook->reason;
    if (outlook->wait == WAIT__BUDGET_WINDOW)
        pass->budget_window = outlook->reason;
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

/* An outage or a bad login stays open while runs try again: it is one alert, until one succeeds. */
static void
keep_agents_alerts(Txn *txn, const Facts *facts, const GPtrArray *outlooks, const AgentState *state)
{
    const char *agent = state->name;
    const AgentState *setback =
        config_agent(facts->config, agent) != NULL ? schedule_setback(facts, agent) : NULL;
    const Wait wait = setback != NULL ? setback->wait : WAIT__NOTHING;
    const char *limit = NULL;

    FOR_EACH (Outlook, outlook, outlooks)
        if (g_str_equal(outlook->agent->name, agent) && outlook->wait == WAIT__AGENT_LIMIT)
            limit = outlook->reason;
    keep_alert(txn, ALERT__KIND__NOTICE, "agent-limit", agent, limit);
    if (state->wait == WAIT__AGENT_DOWN) /* Else it may be the heartbeat's, from its own probe. */
        keep_alert(txn, ALERT__KIND__FAULT, ALERT_AGENT_DOWN, agent,
                   wait == WAIT__AGENT_DOWN ? setback->reason : NULL);
    keep_alert(txn, ALERT__KIND__PERSON, "agent-login", agent,
               wait == WAIT__LOGIN ? setback->reason : NULL);
}

static gboolean
keep_waits(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    Pass *pass = data;
    Facts facts;

    *pass = (Pass){ .runner = pass->runner };
    if (!roster_read_facts(txn, pass->runner, &facts))
        return TRUE;

    g_autoptr(GPtrArray) outlooks = schedule_outlooks(&facts);
    const GPtrArray *queued = tasks_in(txn, TASK__STATE__QUEUED, 0);
    const GPtrArray *reviewing = tasks_in(txn, TASK__STATE__REVIEWING, 0);

    FOR_EACH (Outlook, outlook, outlooks)
        pass->holding |= outlook->wait != WAIT__NOTHING;
    FOR_EACH (Task, task, queued)
        hold_task(pass, txn, &facts, outlooks, task);
    FOR_EACH (Task, task, reviewing)
        if (!is_in_a_lane(facts.roster, task))
            hold_task(pass, txn, &facts, outlooks, task);
    FOR_EACH (AgentState, state, facts.states)
        keep_agents_alerts(txn, &facts, outlooks, state);
    keep_alert(txn, ALERT__KIND__PERSON, "budget-stop", BUDGET_SUBJECT, pass->budget_stop);
    keep_alert(txn, ALERT__KIND__NOTICE, "budget-window", BUDGET_SUBJECT, pass->budget_window);
    return TRUE;
}

/* A pass reads every queued task, so it is made on news, or once a second while anything waits. */
void
waits_tend(Runner *runner)
{
    const guint64 tick = service_ticks(runner->service);
    Pass pass = { .runner = runner };

    if (!runner->waits_are_due && (!runner->holding || tick == runner->waits_tick))
        return;
    if (!service_transact(runner->service, keep_waits, &pass))
        return;
    runner->waits_are_due = FALSE;
    runner->waits_tick = tick;
    runner->holding = pass.holding;
}
