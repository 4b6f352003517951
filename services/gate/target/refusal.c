#include "target/refusal.h"

#include "base/pb.h"
#include "base/text.h"

#define MOST_PATHS 8
#define MOST_EVIDENCE 3000

TaskUpdate *
refusal_new(const char *task, const char *attempt, Input__Kind kind)
{
    TaskUpdate *refusal = pb_new(task_update);

    pb_set(&refusal->task, task);
    pb_set(&refusal->attempt, attempt);
    refusal->input = pb_new(input);
    refusal->input->kind = kind;
    return refusal;
}

TaskUpdate *
refusal_fail(const Task *task, Failure__Cause cause, const char *summary, const char *evidence)
{
    TaskUpdate *refusal =
        refusal_new(task->id, task->attempt ? task->attempt->commit : NULL, INPUT__KIND__FAIL);
    Failure *failure = refusal->input->failure = pb_new(failure);
    g_autofree char *excerpt = text_tail(evidence, MOST_EVIDENCE);

    failure->cause = cause;
    pb_set(&failure->summary, summary);
    pb_set(&failure->evidence, excerpt);
    pb_setf(&refusal->input->notes, "## Gate\n\nIt was not tested: %s.\n", failure->summary);
    return refusal;
}

TaskUpdate *
refusal_ask(const char *task, const char *attempt, Wait wait, const char *reason)
{
    TaskUpdate *refusal = refusal_new(task, attempt, INPUT__KIND__ASK);

    refusal->input->wait = wait;
    pb_set(&refusal->input->reason, reason);
    return refusal;
}

char *
refusal_words(const char *before, const GPtrArray *paths, const char *after)
{
    g_autofree char *some = text_join_some(paths, MOST_PATHS, 200);

    return g_strconcat(before, some, after, NULL);
}
