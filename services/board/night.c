/*
 * Begins, pauses and ends the night. A night with a deadline ends when no task can move without a
 * person, and the gate and the forge have caught up. At the deadline it drains first: work in
 * progress finishes and nothing new starts.
 */
#include "night.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/list.h"
#include "store/nights.h"
#include "store/runs.h"
#include "store/tasks.h"

gboolean
night_begin(Txn *txn, Store *store, const Config *config, const Night *wanted, GError **error)
{
    if (wanted == NULL)
        return fail(error, ERROR_INVALID, "the command describes no night");

    pb_autofree Night *last = pb_copy(txn_get(txn, night, STORE_CURRENT));

    if (last != NULL)
        txn_put(txn, last->id, last);

    g_autofree char *date = clock_format(txn_now(txn), "%F");
    Night *night = txn_put(txn, STORE_CURRENT, wanted);

    if (!store_last_sequence(store, &night->first_event, error))
        return FALSE;
    pb_setf(&night->id, "%s-%06x", date, g_random_int() >> 8);
    night->started_at = txn_now(txn);
    txn_emit(txn, EVENT_NIGHT_BEGIN, night->id,
             "the night begins with a check of the target, before any agent starts")
        ->notable = TRUE;

    /* Every wait is lifted. A task's owner sets its wait again if the cause is still there. */
    g_autoptr(GPtrArray) tasks = tasks_in_any(txn, STATES_UNDER_WAY);

    FOR_EACH (Task, task, tasks)
        tasks_hold(txn, config, task, WAIT__NOTHING, "");
    return TRUE;
}

gboolean
night_pause(Txn *txn, gboolean paused, Reply *reply, GError **error)
{
    Night *night = txn_get(txn, night, STORE_CURRENT);

    if (night == NULL)
        return fail(error, ERROR_INVALID, "no night has begun; `run` or `up` begins one");
    pb_set(&reply->message, paused ? "paused: running agents finish, and no other starts"
                                   : "resumed: work is handed out again");
    if (night->paused == paused && (paused || !night->draining))
        return TRUE;
    night->paused = paused;
    night->draining &= paused;
    txn_put(txn, STORE_CURRENT, night);
    txn_emit(txn, paused ? EVENT_NIGHT_PAUSE : EVENT_NIGHT_RESUME, night->id, "%s", reply->message)
        ->notable = TRUE;
    return TRUE;
}

void
night_end(Txn *txn, const char *reason)
{
    Night *night = txn_get(txn, night, STORE_CURRENT);

    if (night == NULL || night->ended_at != 0)
        return;
    night->ended_at = txn_now(txn);
    night->draining |= !night->stays_up; /* Nothing should start while the stack goes down. */
    pb_set(&night->ended_because, reason);
    txn_put(txn, STORE_CURRENT, night);
    txn_emit(txn, EVENT_NIGHT_END, night->id, "the night is over: %s", reason)->notable = TRUE;
}

static gboolean
has_a_lane(Txn *txn, const Task *task)
{
    g_autofree char *id = tasks_run_id(task);
    const Run *run = txn_get(txn, run, id);

    return run != NULL && run->lease != NULL;
}

static gboolean
gate_is_at_fault(Txn *txn, const char *repo)
{
    const GPtrArray *alerts = txn_all(txn, alert);

    FOR_EACH (Alert, alert, alerts)
        if (alert->kind == ALERT__KIND__FAULT && g_str_equal(alert->subject, repo))
            return TRUE;
    return FALSE;
}

/* A drain has no time limit, so it waits only for work that is sure to finish by itself. */
static gboolean
can_move(Txn *txn, const Task *task, const Night *night)
{
    if (!night->draining)
        return !wait_needs_person(task->wait);
    if (task->state == TASK__STATE__QUEUED || task->state == TASK__STATE__BOARD)
        return FALSE;
    if (task->state != TASK__STATE__GATING && has_a_lane(txn, task))
        return TRUE;
    if ((task->state == TASK__STATE__REVIEWING && night->paused) ||
        gate_is_at_fault(txn, task->brief->repo))
        return FALSE;
    return task->wait == WAIT__NOTHING || task->wait == WAIT__CI;
}

/*
 * Tasks in `waiting` are skipped, as they move only after another task does. The first round looks
 * at one task in each state, which is usually enough; the second looks at all.
 */
static gboolean
tasks_can_move(Txn *txn, const Night *night)
{
    static const Task__State states[] = { TASK__STATE__WORKING, TASK__STATE__GATING,
                                          TASK__STATE__REVIEWING, TASK__STATE__QUEUED,
                                          TASK__STATE__BOARD };

    for (guint limit = 2; limit-- > 0;) {
        for (gsize i = 0; i < G_N_ELEMENTS(states); i++) {
            const GPtrArray *tasks = tasks_in(txn, states[i], limit);

            FOR_EACH (Task, task, tasks)
                if (can_move(txn, task, night))
                    return TRUE;
        }
    }
    /* Reserve tasks are released only when the queue is empty, so a held queue blocks them too. */
    return !night->draining && tasks_count(txn, TASK__STATE__RESERVE) > 0 &&
           tasks_count(txn, TASK__STATE__QUEUED) == 0;
}

/*
 * Whether the gate still owes its opening check or its future-clock run. A gate that has raised an
 * alert tonight is not waited for.
 */
static gboolean
gate_has_runs_left(Txn *txn, const Night *night, const RepoConfig *repo)
{
    const RepoState *repo_state = txn_get(txn, repo_state, repo->name);
    const GPtrArray *alerts = txn_all(txn, alert);

    FOR_EACH (Alert, alert, alerts)
        if (alert->kind != ALERT__KIND__NOTICE && g_str_equal(alert->subject, repo->name) &&
            alert->opened_at >= night->started_at)
            return FALSE;
    return repo_state == NULL || repo_state->chores_due ||
           !g_str_equal(repo_state->night, night->id);
}

static gboolean
services_have_work_left(Txn *txn, const Night *night, const NightStatus *progress)
{
    const GPtrArray *chores = txn_all(txn, chore);
    const Config *config = service_config(progress->service);
    gboolean forge_is_behind = config->github != NULL;

    for (gsize i = 0; i < config->n_repos && !night->draining; i++)
        if (gate_has_runs_left(txn, night, config->repos[i]))
            return TRUE;
    FOR_EACH (Chore, chore, chores) {
        if (g_str_equal(chore->night, night->id) && g_str_equal(chore->name, "forge") &&
            chore->heard >= progress->last_task_event)
            forge_is_behind = FALSE;
    }
    return forge_is_behind;
}

static const char *
reason_to_end(Txn *txn, const Night *night)
{
    g_autoptr(GPtrArray) unfinished = tasks_in_any(txn, STATES_UNFINISHED);

    if (night->draining)
        return night->drain_reason;
    return unfinished->len > 0 ? "nothing more can move without you" : "every task is finished";
}

static gboolean
end_if_over(Txn *txn, gpointer data, GError **error)
{
    const NightStatus *progress = data;
    const Night *night = txn_get(txn, night, STORE_CURRENT);
    guint64 latest;

    if (night == NULL || night->until_at == 0 || night->ended_at != 0)
        return TRUE;
    if (!night->draining && txn_now(txn) >= night->until_at) {
        nights_drain(txn, "its time is up");
        return TRUE;
    }
    if (tasks_can_move(txn, night) || services_have_work_left(txn, night, progress))
        return TRUE;
    /*
     * The reads above are not one snapshot. Trust them only if no event has come that we have not
     * yet processed.
     */
    if (!store_last_sequence(service_store(progress->service), &latest, error))
        return FALSE;
    if (latest == progress->heard)
        night_end(txn, reason_to_end(txn, night));
    return TRUE;
}

void
night_step(NightStatus *progress)
{
    service_transact(progress->service, end_if_over, progress);
}
