/*
 * Decides when to sync, and stores the result. It runs in the service; sync.c is the job.
 *
 * A sync is due at the start of a night, once a day, and after a failed one. Between those, a local
 * target is synced when its ref files change, and a remote one every minute or when RepoState.stale
 * asks for it. No new batch starts while a sync is due.
 */
#include "target_state.h"

#include "base/clock.h"
#include "base/list.h"
#include "store/tasks.h"
#include "sync/sync.h"
#include "task/task.h"

/* A remote must be polled. If it moves between polls, our push fails safely. */
#define REMOTE_POLL_MS MINUTE_MS
/* Garbage collection waits this long, so that a short run never pays for it. */
#define UPKEEP_AFTER_MS MINUTE_MS

static const char *
tip_for_mode(const BranchTips *tips, Mode mode)
{
    if (mode_lands(mode))
        return tips->target;
    return mode == MODE__BRANCH ? tips->branch : tips->diff;
}

const char *
tips_get(Txn *txn, const Target *target, Mode mode)
{
    const BranchTips *tips = txn_get(txn, branch_tips, target->name);

    return tips != NULL ? tip_for_mode(tips, mode) : "";
}

gboolean
target_is_tip(Target *target, Txn *txn, const char *base)
{
    return g_str_equal(tips_get(txn, target, MODE__MERGE), base) ||
           g_str_equal(tips_get(txn, target, MODE__BRANCH), base) ||
           g_str_equal(tips_get(txn, target, MODE__DIFF), base);
}

static gboolean
has_moved(const Synced *synced)
{
    g_autofree char *stamp = sync_stamp(synced->watched, synced->n_watched);

    return !g_str_equal(stamp, synced->stamp);
}

/* Tasks that were held because `setup` failed on the old tip may try the new one. */
static void
lift_setup_holds(Txn *txn, const Target *target)
{
    g_autoptr(GPtrArray) queued = target_tasks(target, txn, TASK__STATE__QUEUED);

    FOR_EACH (Task, task, queued)
        if (task->wait == WAIT__BROKEN_CHECK)
            tasks_hold(txn, service_config(target->service), task, WAIT__NOTHING, "");
}

void
tips_store(Txn *txn, const Target *target, const Synced *synced)
{
    if (synced == NULL)
        return;

    RepoState *repo_state = txn_get(txn, repo_state, target->name);
    BranchTips *tips = txn_get(txn, branch_tips, target->name);
    pb_autofree BranchTips *fresh = pb_copy(synced->tips);
    const Mode mode = target->repo->mode;
    const char *tip = tip_for_mode(fresh, mode);

    for (gsize i = 0; i < synced->n_notices; i++)
        txn_emit(txn, EVENT_REPO_STATE, target->name, "%s", synced->notices[i])->notable = TRUE;
    pb_set_message(&fresh->intent, tips != NULL ? tips->intent : NULL);
    if (repo_state == NULL ||
        (pb_equal(tips, fresh) && !repo_state->stale && g_str_equal(repo_state->tip, tip)))
        return;
    if (repo_state->health == REPO_STATE__HEALTH__BROKEN && !g_str_equal(repo_state->tip, tip))
        lift_setup_holds(txn, target);
    txn_put(txn, target->name, fresh);
    repo_state = txn_put(txn, target->name, repo_state);
    pb_set(&repo_state->tip, tip);
    pb_set(&repo_state->ref,
           mirror_branch_ref(g_str_equal(tip, fresh->target) ? MODE__MERGE : mode));
    /* If the target moved again during this sync, the request for a fresh tip still stands. */
    repo_state->stale = repo_state->stale && has_moved(synced);
    txn_emit(txn, EVENT_REPO_STATE, target->name, "%s is at %.10s", target->repo->target,
             fresh->target);
}

void
tips_remember(Target *target, const Synced *synced)
{
    pb_set_message(&target->last_sync, synced);
    target->synced_at = clock_monotonic();
    /* store_last_sync() may store this result again, and must not repeat its notices. */
    for (; target->last_sync->n_notices > 0; target->last_sync->n_notices--)
        g_free(target->last_sync->notices[target->last_sync->n_notices - 1]);
    target_trouble_clear(target, &target->sync_trouble);
}

static gboolean
store_result(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const Target *target = data;
    const Synced *synced = target->result;

    tips_store(txn, target, synced);
    for (gsize i = 0; i < synced->n_corrections; i++)
        tasks_apply(txn, service_config(target->service), synced->corrections[i]->task,
                    synced->corrections[i]->input, NULL);
    return TRUE;
}

static gboolean
store_last_sync(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const Target *target = data;

    tips_store(txn, target, target->last_sync);
    return TRUE;
}

static gboolean
on_synced(Target *target, gconstpointer synced, const GError *error)
{
    if (!source_is_same(target->request->repo, target->repo))
        return TRUE;
    if (error != NULL) {
        target_trouble_from_error(target, &target->sync_trouble, error);
        return TRUE;
    }
    if (!service_transact(target->service, store_result, target))
        return FALSE;
    tips_remember(target, synced);
    if (target->request->full_sync) {
        target->full_sync_at = clock_monotonic();
        target->upkeep_at = target->full_sync_at + UPKEEP_AFTER_MS;
    }
    return TRUE;
}

/* Lends the tasks whose refs must not expire, and which are compared with git. */
static GPtrArray *
unfinished_tasks(const Target *target, Txn *txn)
{
    g_autoptr(GPtrArray) tasks = tasks_in_any(txn, STATES_UNFINISHED);
    GPtrArray *unfinished = g_ptr_array_new();

    FOR_EACH (Task, task, tasks)
        if (g_str_equal(task->brief->repo, target->name))
            g_ptr_array_add(unfinished, task);
    return unfinished;
}

static void
start_sync(Target *target, Txn *txn, gboolean full_sync)
{
    const RetentionConfig *retention = service_config(target->service)->retention;
    g_autoptr(GPtrArray) unfinished = full_sync ? unfinished_tasks(target, txn) : g_ptr_array_new();
    const BranchTips *tips = txn_get(txn, branch_tips, target->name);
    TargetRequest request = TARGET_REQUEST__INIT;

    request.full_sync = full_sync;
    request.keep_ms = retention->refs_ms;
    request.tasks = (Task **)unfinished->pdata;
    request.n_tasks = unfinished->len;
    request.intent = tips != NULL && tips->intent ? tips->intent : target->landing.intent;
    if (txn_check(txn, NULL))
        target_start_job(target, &sync_job, request, on_synced);
}

static void
on_upkeep_done(gpointer data, gconstpointer result G_GNUC_UNUSED, const GError *error)
{
    Target *target = data;

    target->upkeep = NULL;
    if (error != NULL)
        g_warning("cannot tidy the mirror of %s: %s", target->name, error->message);
}

static void
start_upkeep_if_due(Target *target)
{
    TargetRequest request = TARGET_REQUEST__INIT;

    if (target->upkeep != NULL || target->upkeep_at == 0 || clock_monotonic() < target->upkeep_at)
        return;
    request.repo = target->repo;
    target->upkeep_at = 0;
    target->upkeep = jobs_start(service_jobs(target->service), &upkeep_job, &request,
                                on_upkeep_done, NULL, target);
}

gboolean
tips_step(Target *target, Txn *txn, const RepoState *repo_state)
{
    const gint64 now = clock_monotonic();
    gboolean full_sync = target->full_sync_at == 0 || now - target->full_sync_at > DAY_MS;
    gboolean is_due = full_sync || target->last_sync == NULL ||
                      target->sync_trouble.retry.count > 0 ||
                      (source_is_remote(target->repo)
                           ? repo_state->stale || now - target->synced_at > REMOTE_POLL_MS
                           : has_moved(target->last_sync));

    if (is_due) {
        if (backoff_is_over(&target->sync_trouble.retry))
            start_sync(target, txn, full_sync);
        return FALSE;
    }
    start_upkeep_if_due(target);
    return !repo_state->stale || service_transact(target->service, store_last_sync, target);
}
