/*
 * Picks the tasks for the next chain, and applies what the chain and prepare jobs decided. It runs
 * in the service.
 *
 * A submitted branch that contains another one is "stacked" on it. The chain job rejects it, but
 * while the lower branch is still gating, that rejection only records the order in
 * Target.stacked_on. The upper branch then queues after the lower one.
 *
 * A job's result can be out of date when it arrives. It is applied only if the task and its base
 * are still as the job saw them.
 */
#include "target_state.h"

#include "base/error.h"
#include "base/list.h"
#include "store/tasks.h"

static gboolean
needs_preparing(const Task *task)
{
    return task->state == TASK__STATE__GATING && task->attempt == NULL;
}

/* How many branches it is known to be stacked on. `stacked_on` never has a cycle. */
static guint
depth_of(const Target *target, const char *id)
{
    guint depth = 0;

    while ((id = g_hash_table_lookup(target->stacked_on, id)) != NULL)
        depth++;
    return depth;
}

static int
compare_depths(gconstpointer a, gconstpointer b, gpointer target)
{
    const Task *one = *(Task *const *)a, *other = *(Task *const *)b;

    return (int)depth_of(target, one->id) - (int)depth_of(target, other->id);
}

static gboolean
has_left(gpointer id G_GNUC_UNUSED, gpointer under, gpointer txn)
{
    const Task *task = txn_get(txn, task, under);

    return task == NULL || task->state != TASK__STATE__GATING;
}

/*
 * A chain has one mode. Take that of the oldest task without a hold, so that a held task does not
 * block the tasks of other modes.
 */
static Mode
next_mode(const Target *target, const GPtrArray *tasks)
{
    FOR_EACH (Task, task, tasks)
        if (task->wait == WAIT__NOTHING)
            return target_mode(target, task);
    return tasks->len > 0 ? target_mode(target, tasks->pdata[0]) : target->repo->mode;
}

GPtrArray *
target_queue(Target *target, Txn *txn, const char **out_base)
{
    g_autoptr(GPtrArray) gating = target_tasks(target, txn, TASK__STATE__GATING);
    GPtrArray *queue = g_ptr_array_new();

    g_hash_table_foreach_remove(target->stacked_on, has_left, txn);
    g_ptr_array_sort_with_data(gating, compare_depths, target); /* It is stable. */

    const Mode mode = next_mode(target, gating);

    *out_base = tips_get(txn, target, mode);
    if (target->landing_trouble.wait != WAIT__NOTHING)
        return queue;
    FOR_EACH (Task, task, gating) {
        target->has_unprepared |= needs_preparing(task);
        if (!task->landing && target_mode(target, task) == mode)
            g_ptr_array_add(queue, task);
    }
    if (target->has_unprepared) {
        g_ptr_array_set_size(queue, 0);
        if (target->handler == NULL && backoff_is_over(&target->sync_trouble.retry))
            service_wake(target->service);
    }
    return queue;
}

static const Task *
find_lower_branch(const Target *target, Txn *txn, const TaskUpdate *rejection)
{
    g_autoptr(GPtrArray) gating = target_tasks(target, txn, TASK__STATE__GATING);

    FOR_EACH (Task, task, gating)
        if (g_str_equal(task->id, rejection->stacked_on) ||
            g_str_equal(task->brief->commit, rejection->stacked_commit))
            return task;
    return NULL;
}

/* A branch waits for the one under it while that may still land, and shares its hold. */
static gboolean
waits_for_lower_branch(Target *target, Txn *txn, const Task *task, const TaskUpdate *rejection)
{
    const Task *under = *rejection->stacked_on ? find_lower_branch(target, txn, rejection) : NULL;

    if (under == NULL)
        return FALSE;
    for (const char *id = under->id; id != NULL; id = g_hash_table_lookup(target->stacked_on, id))
        if (g_str_equal(id, task->id))
            return FALSE;
    g_hash_table_insert(target->stacked_on, g_strdup(task->id), g_strdup(under->id));
    if (under->wait != WAIT__NOTHING)
        tasks_hold(txn, service_config(target->service), task, under->wait, under->reason);
    return TRUE;
}

guint
target_apply_rejections(Target *target, Txn *txn, const Chain *chain)
{
    guint gone = 0;

    for (gsize i = 0; i < chain->n_rejections; i++) {
        const TaskUpdate *rejection = chain->rejections[i];
        const Task *task = txn_get(txn, task, rejection->task);

        if (task == NULL || task->state != TASK__STATE__GATING || task->attempt == NULL ||
            !g_str_equal(task->attempt->commit, rejection->attempt) ||
            !g_str_equal(tips_get(txn, target, target_mode(target, task)), chain->onto))
            continue;
        if (!waits_for_lower_branch(target, txn, task, rejection))
            gone += tasks_apply(txn, service_config(target->service), task->id, rejection->input,
                                NULL) != NULL;
    }
    return gone;
}

/*
 * If the job itself failed, each of its tasks gets a failure, so that a bad branch runs out of
 * retries and cannot block the gate forever.
 */
static gboolean
store_prepared(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const Target *target = data;
    const Prepared *prepared = target->result;
    Failure failure = FAILURE__INIT;
    Input fault = INPUT__INIT;

    failure.summary = prepared == NULL ? target->error->message : "";
    fault.kind = INPUT__KIND__FAIL;
    fault.failure = &failure;
    for (gsize i = 0; i < target->request->n_tasks; i++) {
        const Task *asked = target->request->tasks[i];
        const Task *task = txn_get(txn, task, asked->id);

        if (task != NULL && needs_preparing(task) && pb_equal(task->brief, asked->brief))
            tasks_apply(txn, service_config(target->service), task->id,
                        prepared != NULL ? prepared->updates[i]->input : &fault, NULL);
    }
    return TRUE;
}

static gboolean
on_prepared(Target *target, gconstpointer prepared G_GNUC_UNUSED, const GError *error)
{
    if (error == NULL || !error_tells_of_full_disk(error->message))
        return service_transact(target->service, store_prepared, target);
    target_trouble_from_error(target, &target->sync_trouble, error);
    return TRUE;
}

void
queue_prepare(Target *target, Txn *txn)
{
    g_autoptr(GPtrArray) gating = target_tasks(target, txn, TASK__STATE__GATING);
    g_autoptr(GPtrArray) tasks = g_ptr_array_new();
    TargetRequest request = TARGET_REQUEST__INIT;

    FOR_EACH (Task, task, gating)
        if (needs_preparing(task))
            g_ptr_array_add(tasks, task);
    request.config = (Config *)service_config(target->service);
    request.tasks = (Task **)tasks->pdata;
    request.n_tasks = tasks->len;
    target->has_unprepared = FALSE;
    if (tasks->len > 0)
        target_start_job(target, &prepare_job, request, on_prepared);
}
