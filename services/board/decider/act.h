/* Carrying decisions out. Each is logged in the transaction that applies it. */
#pragma once

#include "context.h"

/* Why `decision` cannot apply to `task`, or NULL. */
char *act_objection(const DeciderContext *context, const Decision *decision, const Task *task);

/* These three change the task or the alert, and leave the log to the caller. */
void act_on_task(const DeciderContext *context, const Decision *decision, const Task *task);
void act_hold_for_user(const DeciderContext *context, const Decision *decision, const Task *task);
void act_on_alert(const DeciderContext *context, const Decision *decision, const Alert *alert);

void act_log(const DeciderContext *context, const Decision *decision);

/* Applies and logs a decision that a rule made about `task`, or about `alert` if that is NULL. */
void act_by_rule(const DeciderContext *context, const Task *task, const Alert *alert,
                 Decision__Action action, const char *reason);
