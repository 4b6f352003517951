#include "act.h"

#include "base/text.h"
#include "decision/answer.h"
#include "items.h"
#include "rules.h"
#include "store/tasks.h"

#define LONGEST_SHOWN 300

char *
act_objection(const Sitting *sitting, const Decision *decision, const Task *task)
{
    const TaskRules rules = task_rules(sitting->config);

    for (gsize i = 0; decision->n_briefs > 1 && i < decision->n_briefs; i++) {
        pb_autofree Brief *part = rules_part(decision, task, i);

        if (txn_get(sitting->txn, task, part->id) != NULL)
            return g_strdup_printf("there is already a task '%s'", part->id);
    }
    return rules_objection(decision, task, &rules);
}

static void
add_parts(const Sitting *sitting, const Decision *decision, const Task *task, Input *input)
{
    for (gsize i = 0; i < decision->n_briefs; i++) {
        pb_autofree Brief *part = rules_part(decision, task, i);

        tasks_add_part(sitting->txn, sitting->config, task, part, NULL);
        tasks_note(sitting->txn, part->id, input->notes);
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
act_on_task(const Sitting *sitting, const Decision *decision, const Task *task)
{
    const Input borrowed = rules_input_for(decision);
    pb_autofree Input *input = pb_copy(&borrowed);

    input->reason = reason_for(decision, task);
    if (!text_is_empty(decision->turn))
        pb_setf(&input->notes, "## Board: %s\n\n%s\n",
                pb_enum_name(decision__action, decision->action), decision->reason);
    if (input->kind == INPUT__KIND__SPLIT)
        add_parts(sitting, decision, task, input);
    tasks_apply(sitting->txn, sitting->config, task->id, input, NULL); /* It had no objection. */
}

void
act_hold_for_user(const Sitting *sitting, const Decision *decision, const Task *task)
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
    txn_put(sitting->txn, task->id, &its_own);
    tasks_apply(sitting->txn, sitting->config, task->id, input, NULL);
}

void
act_on_alert(const Sitting *sitting, const Decision *decision, const Alert *alert)
{
    g_autofree char *id = items_alert_mark(alert);
    Docket__Mark *mark = sitting_note(sitting, id);

    mark->decided = TRUE;
    if (decision->action != DECISION__ACTION__ESCALATE || mark->escalated)
        return;
    mark->escalated = TRUE;
    txn_emit(sitting->txn, EVENT_ALERT_ESCALATE, alert->subject, "%s (escalated: %s)",
             alert->message, decision->reason)
        ->alert = pb_copy(alert);
}

void
act_log(const Sitting *sitting, const Decision *decision)
{
    g_autofree char *words = decision_describe(decision);
    Event *event = txn_emit(sitting->txn, EVENT_DECISION, decision->item, "%s", words);
    Decision logged = *decision;

    logged.n_briefs = 0; /* They are in the turn's answer. */
    event->decision = pb_copy(&logged);
    event->notable = decision->action != DECISION__ACTION__RETRY;
}

static Decision *
rule_decision(const char *item, Decision__Action action, const char *reason)
{
    Decision *decision = pb_new(decision);

    decision->action = action;
    pb_set(&decision->item, item);
    pb_set(&decision->reason, reason);
    return decision;
}

void
act_by_rule_on_task(const Sitting *sitting, const Task *task, Decision__Action action,
                    const char *reason)
{
    pb_autofree Decision *decision = rule_decision(task->id, action, reason);

    pb_append(decision, tasks, g_strdup(task->id));
    act_log(sitting, decision);
    act_on_task(sitting, decision, task);
}

void
act_by_rule_on_alert(const Sitting *sitting, const Alert *alert, Decision__Action action,
                     const char *reason)
{
    g_autofree char *name = items_alert_name(alert);
    pb_autofree Decision *decision = rule_decision(name, action, reason);

    act_log(sitting, decision);
    act_on_alert(sitting, decision, alert);
}
