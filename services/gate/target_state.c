/*
 * Helpers for all parts of a Target, and its two troubles: it cannot sync, or it cannot land. A
 * trouble shows as a hold on the tasks that it delays. If it needs a person or does not pass, it
 * also opens an alert.
 */
#include "target_state.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "store/tasks.h"

/* One failure may be a job that was killed. */
#define TRIES_BEFORE_ALARM 3

static void
on_job_done(gpointer data, gconstpointer result, const GError *error)
{
    Target *target = data;

    target->job = NULL;
    target->result = pb_copy(result);
    target->error = error != NULL ? g_error_copy(error) : NULL;
    service_wake(target->service);
}

void
target_start_job(Target *target, const JobKind *kind, TargetRequest request,
                 TargetJobHandler handler)
{
    request.repo = target->repo;
    target->request = pb_copy(&request);
    target->handler = handler;
    target->job =
        jobs_start(service_jobs(target->service), kind, &request, on_job_done, NULL, target);
}

/*
 * A brief may ask for a mode that publishes less than its repository allows, never more. Research
 * has no base branch of its own, and uses that of `diff`.
 */
Mode
target_mode(const Target *target, const Task *task)
{
    const Mode allowed = target->repo->mode, asked = task->brief->mode;

    if (allowed != MODE__BRANCH && !mode_lands(allowed))
        return MODE__DIFF;
    if (asked == MODE__INHERIT || mode_lands(asked))
        return allowed;
    return asked == MODE__BRANCH ? MODE__BRANCH : MODE__DIFF;
}

GPtrArray *
target_tasks(const Target *target, Txn *txn, Task__State state)
{
    const GPtrArray *all = tasks_in(txn, state, 0);
    GPtrArray *ours = g_ptr_array_new();

    FOR_EACH (Task, task, all)
        if (g_str_equal(task->brief->repo, target->name))
            g_ptr_array_add(ours, task);
    return ours;
}

gboolean
target_owns_hold(Wait wait)
{
    return wait == WAIT__USER_BUSY || wait == WAIT__CI || wait == WAIT__REMOTE_DOWN ||
           wait == WAIT__TARGET_REFUSES;
}

void
target_trouble_set(Target *target, Trouble *trouble, Wait wait, const char *reason,
                   gint64 longest_ms)
{
    /*
     * Keep the first reason. A server may word it differently each time, and each change would be
     * an event.
     */
    gboolean is_same = trouble->reason != NULL && trouble->wait == wait && wait != WAIT__NOTHING;

    trouble_set(trouble, wait, is_same ? NULL : reason, SECOND_MS, longest_ms);
    trouble->alarming = wait == WAIT__TARGET_REFUSES;
    /* Steps come once a second. Without this slack, a slightly early one would add a second. */
    trouble->retry.until -= SECOND_MS / 10;
    target->troubles_changed = TRUE;
}

void
target_trouble_from_error(Target *target, Trouble *trouble, const GError *error)
{
    /* Polls of a CI that was still running used the back-off too, but were not failures. */
    if (trouble->wait == WAIT__CI)
        trouble->retry.count = 0;

    gboolean persists = trouble->retry.count + 1 >= TRIES_BEFORE_ALARM;
    gboolean disk_is_full = error_tells_of_full_disk(error->message);
    Wait wait = WAIT__NOTHING;

    g_message("%s: %s", target->name, error->message);
    if (error_is(error, ERROR_UNAVAILABLE))
        wait = WAIT__REMOTE_DOWN;
    else if (error_is(error, ERROR_INVALID) || (persists && !disk_is_full))
        wait = WAIT__TARGET_REFUSES;
    target_trouble_set(target, trouble, wait, error->message,
                       disk_is_full ? 2 * SECOND_MS : MINUTE_MS);
    trouble->alarming |= persists;
}

void
target_trouble_clear(Target *target, Trouble *trouble)
{
    target->troubles_changed |= trouble->wait != WAIT__NOTHING || trouble->alarming;
    trouble_clear(trouble);
}

static void
write_holds(Txn *txn, const Target *target, Task__State state, const Trouble *trouble)
{
    g_autoptr(GPtrArray) tasks = target_tasks(target, txn, state);

    FOR_EACH (Task, task, tasks)
        if (task->wait == WAIT__NOTHING || target_owns_hold(task->wait))
            tasks_hold(txn, service_config(target->service), task, trouble->wait,
                       trouble->wait != WAIT__NOTHING ? trouble->reason : "");
}

static gboolean
write_troubles(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    static const Trouble none;
    const Target *target = data;
    const RepoState *repo_state = txn_get(txn, repo_state, target->name);
    /* Queued tasks need a fresh tip to start from, and reviews need the night's first sync. */
    gboolean lanes_wait = target->full_sync_at == 0 || (repo_state != NULL && repo_state->stale);
    gboolean reviews_wait = repo_state == NULL || !g_str_equal(repo_state->night, target->night);

    write_holds(txn, target, TASK__STATE__GATING,
                target->sync_trouble.wait != WAIT__NOTHING ? &target->sync_trouble
                                                           : &target->landing_trouble);
    write_holds(txn, target, TASK__STATE__QUEUED, lanes_wait ? &target->sync_trouble : &none);
    write_holds(txn, target, TASK__STATE__REVIEWING, reviews_wait ? &target->sync_trouble : &none);
    trouble_write_alert(&target->sync_trouble, txn, "target-unreadable", target->name, "");
    trouble_write_alert(&target->landing_trouble, txn, "cannot-land", target->name, "");
    return TRUE;
}

/* It writes in every step while a trouble lasts, so that new tasks get the hold too. */
void
target_write_troubles(Target *target)
{
    if (target->troubles_changed || target->sync_trouble.wait != WAIT__NOTHING ||
        target->landing_trouble.wait != WAIT__NOTHING)
        target->troubles_changed = !service_transact(target->service, write_troubles, target);
}
