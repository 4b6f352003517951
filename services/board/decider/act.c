#include "act.h"

#include "base/text.h"
#include "decision/answer.h"
#include "items.h"
#include "rules.h"
#include "store/tasks.h"

#define LONGEST_SHOWN 300

char *
act_objection(const DeciderContext *context, const Decision *decision, const Task *task)
{
    const TaskRules rules = task_rules(context->config);

    for (gsize i = 0; decision->n_briefs > 1 && i < decision->n_briefs; i++) {
        pb_autofree Brief *part = rules_part(decision, task, i);

        if (txn_get(context->txn, task, part->id) != NULL)
            return g_strdup_printf("there is already a task '%s'", part->id);
    }
    return rules_objection(decision, task, &rules);
}

static void
add_parts(const DeciderContext *context, const Decision *decision, const Task *task, Input *input)
{
    for (gsize i = 0; i < decision->n_briefs; i++) {
        pb_autofree Brief *part = rules_part(decision, task, i);

        tasks_add_part(context->txn, context->config, task, part, NULL);
        tasks_note(context->txn, part->id, input->notes);
        pb_append(input, parts, g_strdup(part->id));
    }
}

static char *
reason_for(const Decision *decision, const Task *task)
{
    switch (decision->action) {
    case DECISION__ACTION__RETRY:
        return g_strdup(task_was_given_up(task) ? "sent back to the gate"
                                                : "retried from the current target");
    case DECISION__ACTION__ESCALATE:
        return g_strdup_printf("the board escalated it: %s (it failed with: %s)", decision->reason,
                               task->failure != NULL ? task->failure->summary : "no record");
    default:
        return g_strdup_printf(
            "the board's %s: %s",
            decision->n_briefs > 1 ? "split" : pb_enum_name(decision__action, decision->action),
            decision->reason);
    }
}

void
act_on_task(const DeciderContext *context, const Decision *decision, const Task *task)
{
    const Input borrowed = rules_input_for(decision);
    pb_autofree Input *input = pb_copy(&borrowed);

    input->reason = reason_for(decision, task);
    if (!text_is_empty(decision->turn))
        pb_setf(&input->notes, "## Board: %s\n\n%s\n",
                pb_enum_name(decision__action, decision->action), decision->reason);
    if (input->kind == INPUT__KIND__SPLIT)
        add_parts(context, decision, task, input);
    tasks_apply(context->txn, context->config, task->id, input, NULL); /* It had no objection. */
}

void
act_hold_for_user(const DeciderContext *context, const Decision *decision, const Task *task)
{
    pb_autofree Input *input = pb_new(input);
    g_autofree char *briefs = text_join(" | ", decision->briefs, decision->n_briefs);
    g_autofree char *shown = text_one_line(briefs, LONGEST_SHOWN);
    Decision its_own = *decision;

    input->kind = INPUT__KIND__ASK;
    input->wait = WAIT__DECISION;
    pb_setf(&input->reason, "the board proposes %s: %s%s%s",
            pb_enum_name(decision__action, decision->action), decision->reason,
            *shown != '\0' ? " → " : "", shown);
    its_own.tasks = (char **)&task->id;
    its_own.n_tasks = 1;
    txn_put(context->txn, task->id, &its_own);
    tasks_apply(context->txn, context->config, task->id, input, NULL);
}

void
act_on_alert(const DeciderContext *context, const Decision *decision, const Alert *alert)
{
    g_autofree char *id = items_alert_mark(alert);
    Docket__Mark *mark = context_edit_mark(context, id);

    mark->decided = TRUE;
    if (decision->action != DECISION__ACTION__ESCALATE || mark->escalated)
        return;
    mark->escalated = TRUE;
    txn_emit(context->txn, EVENT_ALERT_ESCALATE, alert->subject, "%s (escalated: %s)",
             alert->message, decision->reason)
        ->alert = pb_copy(alert);
}

void
act_log(const DeciderContext *context, const Decision *decision)
{
    g_autofree char *words = decision_describe(decision);
    Event *event = txn_emit(context->txn, EVENT_DECISION, decision->item, "%s", words);
    Decision logged = *decision;

    logged.n_briefs = 0; /* They are in the turn's answer. */
    event->decision = pb_copy(&logged);
    event->notable = decision->action != DECISION__ACTION__RETRY;
}

void
act_by_rule(const DeciderContext *context, const Task *task, const Alert *alert,
            Decision__Action action, const char *reason)
{
    g_autofree char *item = task != NULL ? g_strdup(task->id) : items_alert_name(alert);
    pb_autofree Decision *decision = pb_new(decision);

    decision->action = action;
    pb_set(&decision->item, item);
    pb_set(&decision->reason, reason);
    if (task != NULL)
        pb_append(decision, tasks, g_strdup(task->id));
    act_log(context, decision);
    if (task != NULL)
        act_on_task(context, decision, task);
    else
        act_on_alert(context, decision, alert);
}
