#include "status.h"

#include "base/clock.h"
#include "base/text.h"
#include "journal.h"
#include "lander.h"
#include "runs/provers.h"
#include "runs/runs.h"
#include "runs/side_runs.h"
#include "slot/hosts.h"
#include "store/alerts.h"
#include "store/instances.h"
#include "store/tasks.h"

#define RED_TARGET_RULE "red-target"
#define BROKEN_CHECK_RULE "broken-check"
#define FAULT_RULE "gate-fault"

static RepoState__Health
health_of(const RepoGate *gate)
{
    return gate->side.distrust != NULL ? REPO_STATE__HEALTH__BROKEN : gate->round.health;
}

/* What is wrong with the target or its checks; NULL if no run that is at hand says. */
static char *
describe_health(const RepoGate *gate)
{
    const gboolean broken = gate->round.health == REPO_STATE__HEALTH__BROKEN;

    if (gate->side.distrust != NULL)
        return g_strdup(gate->side.distrust);
    for (guint i = 0; i < search_count_checks(gate->search); i++) {
        const SearchRun *run = search_target_run(gate->search, i);

        if (run_is_blocking(run) && (run->result->broken != CHECK_RESULT__BROKEN__NOT) == broken)
            return g_strdup_printf("check %s is %s on %s itself: %s", run->result->check,
                                   broken ? "broken" : "red", gate->repo->target,
                                   run->result->summary);
    }
    return NULL;
}

/* With `anew`, an alert from an earlier night is sent again, since money is about to be spent. */
static void
write_health_alert(const RepoGate *gate, Txn *txn, RepoState__Health health, const char *rule,
                   gboolean anew)
{
    g_autofree char *trouble = health_of(gate) == health ? describe_health(gate) : NULL;
    g_autofree char *id = alerts_id(rule, gate->name);

    if (trouble != NULL && anew)
        txn_delete(txn, alert, id);
    if (health_of(gate) != health)
        alerts_clear(txn, rule, gate->name);
    else if (trouble != NULL)
        alerts_open(txn, ALERT__KIND__PERSON, rule, gate->name, "%s. Nobody is blamed; %s", trouble,
                    gate->side.distrust != NULL ? "nothing lands until the check is repaired"
                                                : "only a change that turns it green can land");
}

static void
write_alerts(const RepoGate *gate, Txn *txn, gboolean opens)
{
    if (gate->round.opened && gate->queue.base_is_tip) {
        write_health_alert(gate, txn, REPO_STATE__HEALTH__RED, RED_TARGET_RULE, opens);
        write_health_alert(gate, txn, REPO_STATE__HEALTH__BROKEN, BROKEN_CHECK_RULE, opens);
    }
    trouble_write_alert(&gate->fault, txn, FAULT_RULE, gate->name,
                        "the gate cannot work, and keeps trying; nobody is charged: ");
}

static Wait
wait_for(const RepoGate *gate, const Task *task)
{
    if (names_have(gate->queue.blocked, task->id))
        return health_of(gate) == REPO_STATE__HEALTH__BROKEN ? WAIT__BROKEN_CHECK
                                                             : WAIT__RED_TARGET;
    return gate->fault.wait;
}

static void
write_hold(const RepoGate *gate, Txn *txn, const Task *task)
{
    const Wait wait = wait_for(gate, task);

    if (wait == task->wait || (task->wait != WAIT__NOTHING && target_owns_hold(task->wait)))
        return;

    g_autofree char *trouble = describe_health(gate);
    const char *reason =
        wait == WAIT__NOTHING ? "the gate is at work on it again"
        : wait == gate->fault.wait
            ? gate->fault.reason
            : text_or(trouble, "a check fails on the files that it changes, also without it");

    tasks_hold(txn, service_config(gate->service), task, wait, reason);
}

static void
write_holds(const RepoGate *gate, Txn *txn)
{
    const GPtrArray *gating = tasks_in(txn, TASK__STATE__GATING, 0);

    FOR_EACH (Task, task, gating)
        if (g_str_equal(task->brief->repo, gate->name) && !task->landing)
            write_hold(gate, txn, task);
}

static gint64
longest_step(const RepoGate *gate)
{
    /* In whole minutes, so that the RepoState is not written every second. */
    const gint64 waited =
        MAX(MAX(runs_time_waited(gate), provers_time_waited(gate)), side_runs_time_waited(gate)) /
        MINUTE_MS * MINUTE_MS;
    gint64 longest = 0;

    for (gsize i = 0; i < gate->repo->n_checks; i++)
        longest = MAX(longest, gate->repo->checks[i]->timeout_ms);
    return longest + waited +
           (gate->repo->setup != NULL ? gate->config->sandbox->setup_timeout_ms : 0);
}

static void
describe_work(const RepoGate *gate, RepoState *state)
{
    g_autoptr(GPtrArray) doing = names_new();
    g_autoptr(GPtrArray) tasks = g_ptr_array_new();

    runs_describe(gate, doing, tasks);
    provers_describe(gate, doing, tasks);
    side_runs_describe(gate, doing);
    lander_describe(gate->lander, doing, tasks);

    g_autofree char *words = text_join("; ", (char **)doing->pdata, doing->len);

    pb_set(&state->doing, words);
    while (state->n_batch > 0)
        g_free(state->batch[--state->n_batch]);
    g_clear_pointer(&state->batch, g_free);
    FOR_EACH (char, id, tasks)
        pb_append(state, batch, g_strdup(id));
    state->step_timeout_ms = doing->len > 0 && gate->fault.reason == NULL ? longest_step(gate) : 0;
}

/* Lanes start as soon as RepoState.night is set, so the alerts are opened in the same write. */
static void
write_health(const RepoGate *gate, Txn *txn, RepoState *state)
{
    const RepoState before = *state;
    const gboolean opens = gate->round.opened && !g_str_equal(state->round, gate->round.id);

    write_alerts(gate, txn, opens);
    if (opens) {
        pb_set(&state->night, gate->round.night);
        pb_set(&state->round, gate->round.id);
        hosts_export(state);
    }
    if (gate->round.opened && gate->queue.base_is_tip)
        state->health = health_of(gate);
    state->chores_due = gate->side.due;
    if (opens || state->health != before.health || (before.chores_due && !state->chores_due))
        txn_emit(txn, EVENT_REPO_STATE, gate->name, "the target is %s",
                 pb_enum_name(repo_state__health, state->health));
}

static gboolean
write_all(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    RepoGate *gate = data;
    const RepoState *stored = txn_get(txn, repo_state, gate->name);
    pb_autofree RepoState *state = pb_copy(stored);

    if (stored == NULL || !lease_is_mine(txn, stored->lease))
        return TRUE;
    write_holds(gate, txn);
    journal_write(gate, txn, state);
    describe_work(gate, state);
    write_health(gate, txn, state);
    if (!pb_equal(state, stored))
        txn_put(txn, gate->name, state);
    return TRUE;
}

gboolean
status_write(RepoGate *gate)
{
    if (gate->queue.base_is_tip)
        journal_add_debt(gate);
    if (!service_transact(gate->service, write_all, gate))
        return FALSE;
    journal_written(gate);
    return TRUE;
}
