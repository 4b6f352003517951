/*
 * Decides in two steps. schedule_capacities() works out each agent's free lanes, or why it is
 * blocked: no runner, an outage, a usage limit or the budget. schedule_pick() then chooses among
 * the agents that a run's role allows. Neither reads the clock or the store.
 */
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
state_of(const ScheduleFacts *facts, const char *agent)
{
    FOR_EACH (AgentState, state, facts->states)
        if (g_str_equal(state->name, agent))
            return state;
    return NULL;
}

const AgentState *
schedule_outage(const ScheduleFacts *facts, const char *agent)
{
    const AgentState *state = state_of(facts, agent);

    return state != NULL && state->wait != WAIT__NOTHING &&
                   g_str_equal(state->night, facts->night->id)
               ? state
               : NULL;
}

gint64
schedule_retry_delay_ms(Wait wait, guint setbacks)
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
} LaneUsage;

static LaneUsage
lane_usage_of(const ScheduleFacts *facts, const char *agent)
{
    LaneUsage usage = { 0 };

    for (gsize i = 0; i < facts->roster->n_runners; i++) {
        const Roster__Runner *runner = facts->roster->runners[i];

        for (gsize j = 0; j < runner->n_agents; j++) {
            if (!g_str_equal(runner->agents[j]->agent, agent))
                continue;
            usage.runners++;
            usage.any = runner->agents[j];
            if (g_str_equal(runner->instance, facts->runner))
                usage.ours = usage.any;
        }
    }
    for (gsize i = 0; i < facts->roster->n_claims; i++) {
        const Roster__Claim *claim = facts->roster->claims[i];
        const gboolean its = g_str_equal(claim->agent, agent);

        usage.in_use += its;
        usage.in_our_use += its && g_str_equal(claim->lease->holder, facts->runner);
        usage.reserved_usd += claim->reserved_usd;
    }
    return usage;
}

/* An agent's lanes are a total, split evenly among the runners that serve it. */
static guint
count_free_lanes(guint lanes, const LaneUsage *usage)
{
    if (usage->ours == NULL || usage->in_use >= lanes)
        return 0;

    guint share = (lanes + usage->runners - 1) / usage->runners;

    return MIN(lanes - usage->in_use, share - MIN(share, usage->in_our_use));
}

static void G_GNUC_PRINTF(3, 4) block(Capacity *capacity, Wait wait, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    capacity->reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    capacity->wait = wait;
    capacity->free_lanes = 0;
}

static void
admit_to_budget(Capacity *capacity, const ScheduleFacts *facts, double reserved_usd)
{
    const BudgetConfig *budget = facts->config->budget;
    const gint64 read_at = facts->ledger != NULL ? facts->ledger->other_read_at : 0;
    gint64 until_at = facts->now;
    BudgetVerdict verdict =
        budget_admit(budget, facts->ledger, reserved_usd, facts->now, &until_at);
    g_autofree char *until = verdict == BUDGET_PAUSE ? clock_format(until_at, TIME_FORMAT) : NULL;

    capacity->reserve_usd = budget_cap(budget);
    capacity->needs_other_spend =
        budget->ccusage != NULL &&
        (read_at < facts->night->started_at || read_at < facts->now - OTHER_SPEND_KEEPS_MS);
    if (verdict == BUDGET_STOP)
        block(capacity, WAIT__BUDGET_STOP,
              "the budget of $%.2f for 24 hours (stop_usd) has no room for a run of up to $%.2f",
              budget->stop_usd, capacity->reserve_usd);
    else if (verdict == BUDGET_PAUSE)
        block(capacity, WAIT__BUDGET_WINDOW,
              "the window's budget of $%.2f (pause_usd) has no room for a run until %s",
              budget->pause_usd, until);
    else if (verdict == BUDGET_RESERVED)
        capacity->free_lanes = 0;
}

static void
assess(Capacity *capacity, const ScheduleFacts *facts)
{
    const AgentConfig *agent = capacity->agent;
    const AgentState *state = state_of(facts, agent->name);
    const AgentState *outage = schedule_outage(facts, agent->name);
    const LaneUsage usage = lane_usage_of(facts, agent->name);
    const Roster__Served *served = usage.ours != NULL ? usage.ours : usage.any;

    if (served == NULL) {
        block(capacity, WAIT__AGENT_DOWN, "no runner serves the agent %s", agent->name);
        return;
    }

    const UsageWindow *full =
        served->subscription ? budget_full_window(facts->config->budget, state, facts->now) : NULL;
    const gboolean has_cost =
        state != NULL && state->has_cost && agent->billing == AGENT_CONFIG__BILLING__AUTO;

    capacity->free_lanes = count_free_lanes(agent->lanes, &usage);
    capacity->subscription = served->subscription;
    if (outage != NULL && outage->until_at > facts->now) {
        g_autofree char *until = clock_format(outage->until_at, " (waiting until " TIME_FORMAT ")");

        block(capacity, outage->wait, "%s%s", outage->reason,
              outage->wait == WAIT__AGENT_LIMIT ? until : "");
    } else if (full != NULL && !facts->config->budget->overage) {
        g_autofree char *until = clock_format(full->resets_at, TIME_FORMAT);

        block(
            capacity, WAIT__AGENT_LIMIT,
            "%s has used %.0f%% of its subscription's %s window; the rest is left for you until %s",
            agent->name, full->used * 100, full->name, until);
    } else if (served->paid || (has_cost && agent->command != NULL) || full != NULL) {
        admit_to_budget(capacity, facts, usage.reserved_usd);
    }
}

static void
capacity_free(gpointer capacity)
{
    g_free(((Capacity *)capacity)->reason);
    g_free(capacity);
}

GPtrArray *
schedule_capacities(const ScheduleFacts *facts)
{
    GPtrArray *capacities = g_ptr_array_new_with_free_func(capacity_free);

    for (gsize i = 0; i < facts->config->n_agents; i++) {
        Capacity *capacity = g_new0(Capacity, 1);

        capacity->agent = facts->config->agents[i];
        assess(capacity, facts);
        g_ptr_array_add(capacities, capacity);
    }
    return capacities;
}

static const Capacity *
capacity_named(const GPtrArray *capacities, const char *name)
{
    FOR_EACH (Capacity, capacity, capacities)
        if (g_strcmp0(capacity->agent->name, name) == 0)
            return capacity;
    return NULL;
}

static int
readiness_rank(const Capacity *capacity)
{
    return (capacity->free_lanes > 0) + (capacity->wait == WAIT__NOTHING) +
           !wait_needs_person(capacity->wait);
}

/*
 * Higher is better. Agents whose `from_attempt` has been reached rank first, the highest of them on
 * top. Among the rest, the one that is reached soonest wins.
 */
static gint64
fitness(const AgentConfig *agent, guint attempt)
{
    return agent->from_attempt <= attempt ? agent->from_attempt : -(gint64)agent->from_attempt;
}

static const Capacity *
pick_worker(const RolesConfig *roles, const GPtrArray *capacities, guint attempt)
{
    const Capacity *best = NULL;

    for (gsize i = 0; i < roles->n_work; i++) {
        const Capacity *next = capacity_named(capacities, roles->work[i]);

        if (best == NULL || next == NULL) {
            best = best != NULL ? best : next;
            continue;
        }

        gint64 fitter = fitness(next->agent, attempt) - fitness(best->agent, attempt);

        if (fitter > 0 || (fitter == 0 && readiness_rank(next) > readiness_rank(best)))
            best = next;
    }
    return best;
}

const Capacity *
schedule_pick(const Config *config, const GPtrArray *capacities, const Demand *demand)
{
    const RolesConfig *roles = config->roles;

    if (demand->role == RUN__ROLE__BOARD)
        return capacity_named(capacities, roles->board);
    if (demand->role == RUN__ROLE__TRIAGE)
        return capacity_named(capacities, roles->triage);
    if (demand->role == RUN__ROLE__REVIEW && roles->review != NULL)
        return capacity_named(capacities, roles->review);
    if (demand->role == RUN__ROLE__RESEARCH && roles->research != NULL)
        return capacity_named(capacities, roles->research);
    if (text_is_empty(demand->wanted_agent))
        return pick_worker(roles, capacities, MAX(demand->attempt, 1));

    const Capacity *wanted = capacity_named(capacities, demand->wanted_agent);

    return wanted != NULL && agent_has_tools(wanted->agent) ? wanted : NULL;
}
