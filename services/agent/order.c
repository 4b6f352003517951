/* Starts a task, and gives its lane all that it needs from the store. */
#include "runner.h"

#include "base/text.h"
#include "landing.pb-c.h"
#include "store/tasks.h"

/* A task that was split stands for its parts. A part is never split again. */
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
        dependency->line = pb_copy(txn_get(txn, repo_state, done->brief->repo));
        pb_set(&dependency->notes, text_is_empty(done->commit) ? tasks_baton(txn, done->id) : "");
        pb_append(order, dependencies, dependency);
    }
}

static const char *
tip_for(Txn *txn, const RepoState *line, Mode mode)
{
    const gboolean delivers = mode == MODE__DIFF || mode == MODE__BRANCH;
    const BranchTips *lines = delivers ? txn_get(txn, branch_tips, line->repo) : NULL;

    if (lines == NULL)
        return line->tip;
    return text_or(mode == MODE__DIFF ? lines->diff : lines->branch, line->tip);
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
    order->line = pb_copy(txn_get(txn, repo_state, run->repo));
    pb_set(&order->start, tip_for(txn, order->line, order->task->brief->mode));
    for (gsize i = 0; run->role != RUN__ROLE__REVIEW && i < order->task->brief->n_after; i++)
        add_dependency(txn, order, order->task->brief->after[i]);
    return TRUE;
}
