/* What the board settles without a model, and what no model may decide. Pure. */
#pragma once

#include "alert.pb-c.h"
#include "decision.pb-c.h"
#include "task/task.h"

/* Why a task in `board` is simply retried; NULL if it is an item for the board's agent. */
const char *rules_reason_to_retry(const Task *task, gboolean has_agent);

/* Whether an alert is the board's business. The user hears of the others, or need not. */
gboolean rules_take_alert(const Alert *alert);

/* What `decision` does to a task. It borrows from `decision`; a split's parts are left to add. */
Input rules_input_for(const Decision *decision);

/* Why `decision` cannot apply to `task`, or NULL. */
char *rules_objection(const Decision *decision, const Task *task, const TaskRules *rules);

/* Part `index` of a task that `decision` splits. It keeps the task's bounds. */
Brief *rules_part(const Decision *decision, const Task *task, gsize index);
