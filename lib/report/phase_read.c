/* The facts that the phase is decided on, from the store. */
#include "report/phase.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/site.h"
#include "budget/budget.h"
#include "store/instances.h"
#include "store/runs.h"
#include "store/tasks.h"

#define TASKS_SAMPLED 50
#define SILENT_AFTER_MS (8 * SECOND_MS)
/* Another machine's clock may be off. */
#define SILENT_ELSEWHERE_AFTER_MS (2 * MINUTE_MS)

typedef enum { PRESENCE_GONE, PRESENCE_SILENT, PRESENCE_BEATING } Presence;

/* The time of the last beat counts too, since with everything frozen nobody marks anyone lost. */
static Presence
presence_of(const Instance *instance, const gint64 *beat_at, gint64 now)
{
    const gboolean is_here = g_str_equal(instance->pid_space, site_pid_space());
    const gint64 limit_ms = is_here ? SILENT_AFTER_MS : SILENT_ELSEWHERE_AFTER_MS;

    if (instances_has_died(instance))
        return PRESENCE_GONE;
    if (!instance->lost && beat_at != NULL && now - *beat_at < limit_ms)
        return PRESENCE_BEATING;
    return is_here ? PRESENCE_SILENT : PRESENCE_GONE;
}

static void
read_services(Txn *txn, PhaseFacts *facts)
{
    static const char *const needed[] = { "agent", "gate", "board" };
    const GPtrArray *instances = txn_all(txn, instance);
    g_autoptr(GHashTable) beats = instances_read_beats(txn);

    facts->workers_have_started = facts->night != NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(needed) && facts->night != NULL; i++) {
        const gboolean is_worker = !g_str_equal(needed[i], "board");
        Presence best = PRESENCE_GONE;
        gboolean has_started = FALSE;

        FOR_EACH (Instance, instance, instances) {
            if (!g_str_equal(instance->name, needed[i]))
                continue;
            best = MAX(best,
                       presence_of(instance, g_hash_table_lookup(beats, instance->id), facts->now));
            has_started |= instance->started_at >= facts->night->started_at;
        }
        facts->has_workers |= is_worker && best != PRESENCE_GONE;
        facts->workers_have_started &= has_started || !is_worker;
        if (best != PRESENCE_BEATING && facts->silent == NULL)
            facts->silent = needed[i];
    }
}

static void
read_tasks(Txn *txn, PhaseFacts *facts)
{
    for (Task__State state = TASK__STATE__RESERVE; state < TASK__STATE__NEEDS_YOU; state++) {
        const guint count = tasks_count(txn, state);

        facts->unfinished += count;
        if (count == 0 || !state_is_in(state, STATES_UNDER_WAY))
            continue;

        const GPtrArray *tasks = tasks_in(txn, state, TASKS_SAMPLED);
        guint held = 0;

        FOR_EACH (Task, task, tasks) {
            held += task->wait != WAIT__NOTHING;
            if (task->wait != WAIT__NOTHING &&
                (facts->held == NULL || wait_needs_person(task->wait)))
                facts->held = task;
        }
        /* Those beyond the sample are taken to be like it. */
        *(state == TASK__STATE__GATING ? &facts->at_gate : &facts->movable) +=
            held == 0 ? count : tasks->len - held;
    }
    facts->needs_you = tasks_count(txn, TASK__STATE__NEEDS_YOU);
}

/* When the first of the agents that wait for this reason may be called again; or 0. */
static gint64
agents_wait_until(Txn *txn, const BudgetConfig *budget, Wait wait)
{
    const GPtrArray *states = txn_all(txn, agent_state);
    gint64 first_at = 0;

    FOR_EACH (AgentState, state, states) {
        const UsageWindow *full = budget_full_window(budget, state, txn_now(txn));
        const gint64 at =
            MAX(state->wait == wait ? state->until_at : 0, full != NULL ? full->resets_at : 0);

        if (at > txn_now(txn) && (first_at == 0 || at < first_at))
            first_at = at;
    }
    return first_at;
}

static gint64
held_until(Txn *txn, const BudgetConfig *budget, Wait wait)
{
    const Ledger *ledger = txn_get(txn, ledger, STORE_CURRENT);
    gint64 until_at = 0;

    if (wait == WAIT__AGENT_LIMIT)
        return agents_wait_until(txn, budget, wait);
    if (wait != WAIT__BUDGET_STOP && wait != WAIT__BUDGET_WINDOW)
        return 0;
    if (budget_admit(budget, ledger, 0, txn_now(txn), &until_at) == BUDGET_STOP)
        return budget_day_opens_at(budget, ledger, txn_now(txn));
    return until_at != G_MAXINT64 ? until_at : 0;
}

Phase *
phase_read(Txn *txn, const Config *config)
{
    const GPtrArray *runs = runs_claimed(txn);
    PhaseFacts facts = { .now = txn_now(txn),
                         .night = txn_get(txn, night, STORE_CURRENT),
                         .alerts = txn_all(txn, alert) };

    read_services(txn, &facts);
    read_tasks(txn, &facts);
    FOR_EACH (Run, run, runs)
        facts.running += !lease_is_free(txn, run->lease);
    if (facts.held != NULL && config != NULL)
        facts.held_until_at = held_until(txn, config->budget, facts.held->wait);
    return phase_decide(&facts);
}
