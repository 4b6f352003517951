#include "rules.h"

#include "base/pb.h"
#include "base/text.h"
#include "fault/down.h"
#include "task/evidence.h"
#include "task/lifecycle.h"

#include <string.h>

#define LONGEST_TITLE 100

const char *
rules_reason_to_retry(const Task *task, gboolean has_agent)
{
    if (task_was_given_up(task))
        return has_agent ? NULL : "the gate gave up on it, and the board has no agent to ask";
    if (task->failure == NULL || !failure_is_charged(task->failure))
        return "it was not at fault, so it starts again from the current target";
    if (task->attempts - task->forgiven <= 1 && task->failure->cause != FAILURE__CAUSE__PARTIAL)
        return "a first failure is tried again, with its evidence";
    return has_agent ? NULL : "it has attempts left, and the board has no agent to ask";
}

gboolean
rules_take_alert(const Alert *alert)
{
    return alert->kind == ALERT__KIND__FAULT && !g_str_equal(alert->rule, DOWN_RULE);
}

Input
rules_input_for(const Decision *decision)
{
    Input input = INPUT__INIT;

    input.kind = INPUT__KIND__REWORK; /* After a pass too: someone must still move the task. */
    if (decision->action == DECISION__ACTION__MERGE) {
        input.kind = INPUT__KIND__MERGE;
    } else if (decision->action == DECISION__ACTION__ESCALATE) {
        input.kind = INPUT__KIND__ASK;
        input.wait = WAIT__ESCALATED;
    } else if (decision->n_briefs > 1) {
        input.kind = INPUT__KIND__SPLIT;
    } else if (decision->n_briefs == 1) {
        input.rebrief = decision->briefs[0];
    }
    return input;
}

static const char *
why_not_merge(const Task *task)
{
    g_autoptr(GPtrArray) open = task_open_objections(task);

    /* Otherwise the review is of an earlier attempt, or the gate has had its say since. */
    if (task->failure == NULL || task->failure->cause != FAILURE__CAUSE__PARTIAL)
        return "it failed after its review, and the board cannot overrule that";
    if (task->attempt == NULL)
        return "it has no change to merge";
    return open->len > 0 ? "the gate objects to it, and only the user can overrule that" : NULL;
}

char *
rules_objection(const Decision *decision, const Task *task, const TaskRules *rules)
{
    const Input input = rules_input_for(decision);
    pb_autofree Task *copy = pb_copy(task);
    g_autoptr(GError) error = NULL;

    if (!lifecycle_step(copy, &input, rules, 0, &error))
        return g_strdup_printf("the board %s", error->message);
    return input.kind == INPUT__KIND__MERGE ? g_strdup(why_not_merge(task)) : NULL;
}

static char *
part_id(const Task *task, gsize index)
{
    return g_strdup_printf("%s-part-%zu", task->id, index + 1);
}

Brief *
rules_part(const Decision *decision, const Task *task, gsize index)
{
    const Brief *whole = task->brief;
    const char *text = decision->briefs[index];
    g_autofree char *first_line = g_strndup(text, strcspn(text, "\n"));
    Brief *part = pb_new(brief);

    part->id = part_id(task, index);
    part->title = text_one_line(first_line + strspn(first_line, "# "), LONGEST_TITLE);
    pb_setf(&part->text, "%s\n\nThis is part %zu of %zu of \"%s\". Do only this part.\n", text,
            index + 1, decision->n_briefs, whole->title);
    pb_setf(&part->source, "split from %s", task->id);
    if (index > 0)
        pb_append(part, after, part_id(task, index - 1));
    for (gsize i = 0; i < whole->n_scope; i++)
        pb_append(part, scope, g_strdup(whole->scope[i]));
    pb_set(&part->repo, whole->repo);
    pb_set(&part->agent, whole->agent);
    part->mode = whole->mode;
    part->may_remove_tests = whole->may_remove_tests;
    part->may_change_tests = whole->may_change_tests;
    return part;
}
