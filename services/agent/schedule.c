#include "schedule.h"

#include "base/backoff.h"
#include "base/list.h"
#include "base/text.h"
#include "budget/budget.h"
#include "preset/rules.h"
#include "task/task.h"

#define OTHER_SPEND_KEEPS_MS (5 * MINUTE_MS)
#define TIME_FORMAT "%a %H:%M"

static const AgentState *
state_of(const Facts *facts, const char *agent)
{
    FOR_EACH (AgentState, state, facts->states)
        if (g_str_equal(state->name, agent))
            return state;
    return NULL;
}

const AgentState *
schedule_setback(const Facts *facts, const char *agent)
{
    const AgentState *state = state_of(facts, agent);

    return state != NULL && state->wait != WAIT__NOTHING &&
                   g_str_equal(state->night, facts->night->id)
               ? state
               : NULL;
}

gint64
schedule_patience_ms(Wait wait, guint setbacks)
{
    if (wait == WAIT__AGENT_DOWN)
        return backoff_delay(5 * SECOND_MS, setbacks - 1, 5 * MINUTE_MS);
    return wait == WAIT__AGENT_LIMIT ? backoff_delay(MINUTE_MS, setbacks - 1, 15 * MINUTE_MS)
                                     : 10 * MINUTE_MS;
}

typedef struct {
    guint runners;
    const Roster__Served *ours, *any;
    guint in_use, in_our_use;
    double reserved_usd; /* by all agents */
} Tally;

static Tally
tally_for(const Facts *facts, const char *agent)
{
    Tally tally = { 0 };

    for (gsize i = 0; i < facts->roster->n_runners; i++) {
        const Roster__Runner *runner = facts->roster->runners[i];

        for (gsize j = 0; j < runner->n_agents; j++) {
            if (!g_str_equal(runner->agents[j]->agent, agent))
                continue;
            tally.runners++;
            tally.any = runner->agents[j];
            if (g_str_equal(runner->instance, facts->runner))
                tally.ours = tally.any;
        }
    }
    for (gsize i = 0; i < facts->roster->n_claims; i++) {
        const Roster__Claim *claim = facts->roster->claims[i];
        const gboolean its = g_str_equal(claim->agent, agent);

        tally.in_use += its;
        tally.in_our_use += its && g_str_equal(claim->lease->holder, facts->runner);
        tally.reserved_usd += claim->reserved_usd;
    }
    return tally;
}

/* An agent's lanes are a total, split evenly among the runners that serve it. */
static guint
count_free_lanes(guint lanes, const Tally *tally)
{
    if (tally->ours == NULL || tally->in_use >= lanes)
        return 0;

    guint share = (lanes + tally->runners - 1) / tally->runners;

    return MIN(lanes - tally->in_use, share - MIN(share, tally->in_our_use));
}

static void G_GNUC_PRINTF(3, 4) block(Outlook *outlook, Wait wait, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    outlook->reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    outlook->wait = wait;
    outlook->free_lanes = 0;
}

static void
admit_to_budget(Outlook *outlook, const Facts *facts, double reserved_usd)
{
    const BudgetConfig *budget = facts->config->budget;
    const gint64 read_at = facts->ledger != NULL ? facts->ledger->other_read_at : 0;
    gint64 until_at = facts->now;
    BudgetVerdict verdict =
        budget_admit(budget, facts->ledger, reserved_usd, facts->now, &until_at);
    g_autofree char *until = verdict == BUDGET_PAUSE ? clock_format(until_at, TIME_FORMAT) : NULL;

    outlook->reserve_usd = budget_cap(budget);
    outlook->needs_other_spend =
        budget->ccusage != NULL &&
        (read_at < facts->night->started_at || read_at < facts->now - OTHER_SPEND_KEEPS_MS);
    if (verdict == BUDGET_STOP)
        block(outlook, WAIT__BUDGET_STOP,
              "the budget of $%.2f for 24 hours (stop_usd) has no room for a run of up to $%.2f",
              budget->stop_usd, outlook->reserve_usd);
    else if (verdict == BUDGET_PAUSE)
        block(outlook, WAIT__BUDGET_WINDOW,
              "the window's budget of $%.2f (pause_usd) has no room for a run until %s",
              budget->pause_usd, until);
    else if (verdict == BUDGET_RESERVED)
        outlook->free_lanes = 0;
}

static void
block_for_window(Outlook *outlook, const UsageWindow *window)
{
    g_autofree char *until = clock_format(window->resets_at, TIME_FORMAT);

    block(outlook, WAIT__AGENT_LIMIT,
          "%s has used %.0f%% of its subscription's %s window; the rest is left for you until %s",
          outlook->agent->name, window->used * 100, window->name, until);
}

static void
block_for_setback(Outlook *outlook, const AgentState *setback)
{
    g_autofree char *until = clock_format(setback->until_at, TIME_FORMAT);

    if (setback->wait == WAIT__AGENT_LIMIT)
        block(outlook, setback->wait, "%s (waiting until %s)", setback->reason, until);
    else
        block(outlook, setback->wait, "%s", setback->reason);
}

static void
judge(Outlook *outlook, const Facts *facts)
{
    const AgentConfig *agent = outlook->agent;
    const AgentState *state = state_of(facts, agent->name);
    const AgentState *setback = schedule_setback(facts, agent->name);
    const Tally tally = tally_for(facts, agent->name);
    const Roster__Served *served = tally.ours != NULL ? tally.ours : tally.any;

    if (served == NULL) {
        block(outlook, WAIT__AGENT_DOWN, "no runner serves the agent %s", agent->name);
        return;
    }

    const UsageWindow *full =
        served->subscription ? budget_full_window(facts->config->budget, state, facts->now) : NULL;
    const gboolean has_cost =
        state != NULL && state->has_cost && agent->billing == AGENT_CONFIG__BILLING__AUTO;

    outlook->free_lanes = count_free_lanes(agent->lanes, &tally);
    outlook->subscription = served->subscription;
    if (setback != NULL && setback->until_at > facts->now)
        block_for_setback(outlook, setback);
    else if (full != NULL && !facts->config->budget->overage)
        block_for_window(outlook, full);
    else if (served->paid || (has_cost && agent->command != NULL) || full != NULL)
        admit_to_budget(outlook, facts, tally.reserved_usd);
}

static void
outlook_free(gpointer outlook)
{
    g_free(((Outlook *)outlook)->reason);
    g_free(outlook);
}

GPtrArray *
schedule_outlooks(const Facts *facts)
{
    GPtrArray *outlooks = g_ptr_array_new_with_free_func(outlook_free);

    for (gsize i = 0; i < facts->config->n_agents; i++) {
        Outlook *outlook = g_new0(Outlook, 1);

        outlook->agent = facts->config->agents[i];
        judge(outlook, facts);
        g_ptr_array_add(outlooks, outlook);
    }
    return outlooks;
}

static const Outlook *
outlook_named(const GPtrArray *outlooks, const char *name)
{
    FOR_EACH (Outlook, outlook, outlooks)
        if (g_strcmp0(outlook->agent->name, name) == 0)
            return outlook;
    return NULL;
}

static int
promise(const Outlook *outlook)
{
    return (outlook->free_lanes > 0) + (outlook->wait == WAIT__NOTHING) +
           !wait_needs_person(outlook->wait);
}

/* Those that the attempt has reached come first, the latest of them first; then the nearest. */
static gint64
fitness(const AgentConfig *agent, guint attempt)
{
    return agent->from_attempt <= attempt ? agent->from_attempt : -(gint64)agent->from_attempt;
}

static const Outlook *
pick_worker(const RolesConfig *roles, const GPtrArray *outlooks, guint attempt)
{
    const Outlook *best = NULL;

    for (gsize i = 0; i < roles->n_work; i++) {
        const Outlook *next = outlook_named(outlooks, roles->work[i]);

        if (best == NULL || next == NULL) {
            best = best != NULL ? best : next;
            continue;
        }

        gint64 fitter = fitness(next->agent, attempt) - fitness(best->agent, attempt);

        if (fitter > 0 || (fitter == 0 && promise(next) > promise(best)))
            best = next;
    }
    return best;
}

const Outlook *
schedule_pick(const Config *config, const GPtrArray *outlooks, const Demand *demand)
{
    const RolesConfig *roles = config->roles;

    if (demand->role == RUN__ROLE__BOARD)
        return outlook_named(outlooks, roles->board);
    if (demand->role == RUN__ROLE__TRIAGE)
        return outlook_named(outlooks, roles->triage);
    if (demand->role == RUN__ROLE__REVIEW && roles->review != NULL)
        return outlook_named(outlooks, roles->review);
    if (demand->role == RUN__ROLE__RESEARCH && roles->research != NULL)
        return outlook_named(outlooks, roles->research);
    if (text_is_empty(demand->wanted_agent))
        return pick_worker(roles, outlooks, MAX(demand->attempt, 1));

    const Outlook *wanted = outlook_named(outlooks, demand->wanted_agent);

    return wanted != NULL && agent_has_tools(wanted->agent) ? wanted : NULL;
}
