/* Keeps the stored tips in step with the user's target. */
#include "target/private.h"

#include "base/clock.h"
#include "base/list.h"
#include "store/tasks.h"
#include "target/sync.h"

/* A remote cannot be watched. A push finds out in any case. */
#define REMOTE_LOOK_MS MINUTE_MS
/* So that a short run never pays for it. */
#define UPKEEP_AFTER_MS MINUTE_MS

static const char *
tip_among(const BranchTips *lines, Mode mode)
{
    if (mode_lands(mode))
        return lines->target;
    return mode == MODE__BRANCH ? lines->branch : lines->diff;
}

const char *
lines_tip(Txn *txn, const Target *target, Mode mode)
{
    const BranchTips *lines = txn_get(txn, branch_tips, target->name);

    return lines != NULL ? tip_among(lines, mode) : "";
}

gboolean
target_is_tip(Target *target, Txn *txn, const char *base)
{
    for (Mode mode = MODE__DIFF; mode <= MODE__MERGE; mode++)
        if (g_str_equal(lines_tip(txn, target, mode), base))
            return TRUE;
    return FALSE;
}

static gboolean
has_moved(const Synced *synced)
{
    g_autofree char *stamp = sync_stamp(synced->watched, synced->n_watched);

    return !g_str_equal(stamp, synced->stamp);
}

/* Those whose `setup` failed on the old tip. */
static void
release_for_new_tip(Txn *txn, const Target *target)
{
    g_autoptr(GPtrArray) queued = target_tasks(target, txn, TASK__STATE__QUEUED);

    FOR_EACH (Task, task, queued)
        if (task->wait == WAIT__BROKEN_CHECK)
            tasks_hold(txn, service_config(target->service), task, WAIT__NOTHING, "");
}

void
lines_store(Txn *txn, const Target *target, const Synced *synced)
{
    if (synced == NULL)
        return;

    RepoState *line = txn_get(txn, repo_state, target->name);
    BranchTips *lines = txn_get(txn, branch_tips, target->name);
    pb_autofree BranchTips *fresh = pb_copy(synced->lines);
    const Mode mode = target->repo->mode;
    const char *tip = tip_among(fresh, mode);

    for (gsize i = 0; i < synced->n_notices; i++)
        txn_emit(txn, EVENT_REPO_STATE, target->name, "%s", synced->notices[i])->notable = TRUE;
    pb_set_message(&fresh->intent, lines != NULL ? lines->intent : NULL);
    if (line == NULL || (pb_equal(lines, fresh) && !line->stale && g_str_equal(line->tip, tip)))
        return;
    if (line->health == REPO_STATE__HEALTH__BROKEN && !g_str_equal(line->tip, tip))
        release_for_new_tip(txn, target);
    txn_put(txn, target->name, fresh);
    line = txn_put(txn, target->name, line);
    pb_set(&line->tip, tip);
    pb_set(&line->ref, mirror_branch_ref(g_str_equal(tip, fresh->target) ? MODE__MERGE : mode));
    /* The board may have asked for a look while this one was under way. */
    line->stale = line->stale && has_moved(synced);
    txn_emit(txn, EVENT_REPO_STATE, target->name, "%s is at %.10s", target->repo->target,
             fresh->target);
}

void
lines_remember(Target *target, const Synced *synced)
{
    pb_set_message(&target->seen, synced);
    target->seen_at = clock_monotonic();
    for (; target->seen->n_notices > 0; target->seen->n_notices--)
        g_free(target->seen->notices[target->seen->n_notices - 1]);
    trouble_end(target, &target->looking);
}

static gboolean
store_result(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const Target *target = data;

    lines_store(txn, target, target->result);
    return TRUE;
}

static gboolean
store_seen(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const Target *target = data;

    lines_store(txn, target, target->seen);
    return TRUE;
}

static gboolean
settle_look(Target *target, gconstpointer synced, const GError *error)
{
    if (!source_is_same(target->request->repo, target->repo))
        return TRUE;
    if (error != NULL) {
        trouble_from_error(target, &target->looking, error);
        return TRUE;
    }
    if (!service_transact(target->service, store_result, target))
        return FALSE;
    lines_remember(target, synced);
    if (target->request->opening) {
        target->opened_at = clock_monotonic();
        target->upkeep_at = target->opened_at + UPKEEP_AFTER_MS;
    }
    return TRUE;
}

/* Only their ids. */
static GPtrArray *
unfinished_tasks(const Target *target, Txn *txn)
{
    GPtrArray *unfinished = g_ptr_array_new_with_free_func(pb_free);

    for (Task__State state = TASK__STATE__WAITING; state <= TASK__STATE__NEEDS_YOU; state++) {
        g_autoptr(GPtrArray) tasks = target_tasks(target, txn, state);

        FOR_EACH (Task, task, tasks) {
            Task *bare = pb_new(task);

            pb_set(&bare->id, task->id);
            g_ptr_array_add(unfinished, bare);
        }
    }
    return unfinished;
}

static void
look(Target *target, Txn *txn, gboolean opening)
{
    const RetentionConfig *retention = service_config(target->service)->retention;
    g_autoptr(GPtrArray) unfinished = opening ? unfinished_tasks(target, txn) : g_ptr_array_new();
    const BranchTips *lines = txn_get(txn, branch_tips, target->name);
    TargetRequest request = TARGET_REQUEST__INIT;

    request.opening = opening;
    request.keep_ms = retention->refs_ms;
    request.tasks = (Task **)unfinished->pdata;
    request.n_tasks = unfinished->len;
    request.intent = lines != NULL && lines->intent ? lines->intent : target->passage.intent;
    if (txn_check(txn, NULL))
        target_start_job(target, &sync_job, request, settle_look);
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
keep_up(Target *target)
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
lines_step(Target *target, Txn *txn, const RepoState *line)
{
    const gint64 now = clock_monotonic();
    gboolean opening = target->opened_at == 0 || now - target->opened_at > DAY_MS;
    gboolean is_due =
        opening || target->seen == NULL || target->looking.retry.count > 0 ||
        (source_is_remote(target->repo) ? line->stale || now - target->seen_at > REMOTE_LOOK_MS
                                        : has_moved(target->seen));

    if (is_due) {
        if (backoff_is_over(&target->looking.retry))
            look(target, txn, opening);
        return FALSE;
    }
    keep_up(target);
    return !line->stale || service_transact(target->service, store_seen, target);
}
