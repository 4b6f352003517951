#include "merge/task_update.h"

#include "base/pb.h"
#include "base/text.h"

#define MOST_PATHS 8
#define MOST_EVIDENCE 3000

TaskUpdate *
task_update_new(const char *task, const char *attempt, Input__Kind kind)
{
    TaskUpdate *update = pb_new(task_update);

    pb_set(&update->task, task);
    pb_set(&update->attempt, attempt);
    update->input = pb_new(input);
    update->input->kind = kind;
    return update;
}

TaskUpdate *
task_update_fail(const Task *task, Failure__Cause cause, const char *summary, const char *evidence)
{
    TaskUpdate *update =
        task_update_new(task->id, task->attempt ? task->attempt->commit : NULL, INPUT__KIND__FAIL);
    Failure *failure = update->input->failure = pb_new(failure);
    g_autofree char *excerpt = text_tail(evidence, MOST_EVIDENCE);

    failure->cause = cause;
    pb_set(&failure->summary, summary);
    pb_set(&failure->evidence, excerpt);
    pb_setf(&update->input->notes, "## Gate\n\nIt was not tested: %s.\n", failure->summary);
    return update;
}

TaskUpdate *
task_update_ask(const char *task, const char *attempt, Wait wait, const char *reason)
{
    TaskUpdate *update = task_update_new(task, attempt, INPUT__KIND__ASK);

    update->input->wait = wait;
    pb_set(&update->input->reason, reason);
    return update;
}

char *
task_update_paths(const char *before, const GPtrArray *paths, const char *after)
{
    g_autofree char *some = text_join_some(paths, MOST_PATHS, 200);

    return g_strconcat(before, some, after, NULL);
}
