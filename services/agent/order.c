/* Starts a task, and gives its lane all that it needs from the store. */
#include "runner.h"

#include "base/text.h"
#include "landing.pb-c.h"
#include "store/tasks.h"

/* Depending on a split task means depending on its parts. Parts are never split again. */
static void
add_dependency(Txn *txn, LaneOrder *order, const char *id)
{
    const Task *task = txn_get(txn, task, id);

    if (task == NULL || text_among(id, order->task->waived, order->task->n_waived))
        return;
    for (gsize i = 0; i < MAX(task->n_parts, 1); i++) {
        const Task *done = task->n_parts > 0 ? txn_get(txn, task, task->parts[i]) : task;

        if (done == NULL || text_among(done->id, order->task->waived, order->task->n_waived))
            continue;

        LaneOrder__Dependency *dependency = pb_new(lane_order__dependency);

        dependency->task = pb_copy(done);
        dependency->repo_state = pb_copy(txn_get(txn, repo_state, done->brief->repo));
        pb_set(&dependency->notes, text_is_empty(done->commit) ? tasks_baton(txn, done->id) : "");
        pb_append(order, dependencies, dependency);
    }
}

static const char *
tip_for(Txn *txn, const RepoState *repo_state, Mode mode)
{
    const gboolean delivers = mode == MODE__DIFF || mode == MODE__BRANCH;
    const BranchTips *tips = delivers ? txn_get(txn, branch_tips, repo_state->repo) : NULL;

    if (tips == NULL)
        return repo_state->tip;
    return text_or(mode == MODE__DIFF ? tips->diff : tips->branch, repo_state->tip);
}

gboolean
order_start_task(Txn *txn, const Config *config, const Run *run, const char *agent,
                 LaneOrder *order)
{
    g_autofree char *reason =
        g_strdup_printf("%s by %s", pb_enum_name(run__role, run->role), agent);
    Input input = INPUT__INIT;

    input.kind = INPUT__KIND__START;
    input.agent = (char *)agent;
    input.reason = reason;
    order->task = pb_copy(tasks_apply(txn, config, run->task, &input, NULL));
    if (order->task == NULL)
        return FALSE;

    pb_set(&order->baton, tasks_baton(txn, run->task));
    order->repo_state = pb_copy(txn_get(txn, repo_state, run->repo));
    pb_set(&order->start, tip_for(txn, order->repo_state, order->task->brief->mode));
    for (gsize i = 0; run->role != RUN__ROLE__REVIEW && i < order->task->brief->n_after; i++)
        add_dependency(txn, order, order->task->brief->after[i]);
    return TRUE;
}
