/* Carrying decisions out. Each is logged in the transaction that applies it. */
#pragma once

#include "sitting.h"

/* Why `decision` cannot apply to `task`, or NULL. */
char *act_objection(const Sitting *sitting, const Decision *decision, const Task *task);

/* These three change the task or the alert, and leave the log to the caller. */
void act_on_task(const Sitting *sitting, const Decision *decision, const Task *task);
void act_hold_for_user(const Sitting *sitting, const Decision *decision, const Task *task);
void act_on_alert(const Sitting *sitting, const Decision *decision, const Alert *alert);

void act_log(const Sitting *sitting, const Decision *decision);

/* A rule's decision, applied and logged. */
void act_by_rule_on_task(const Sitting *sitting, const Task *task, Decision__Action action,
                         const char *reason);
void act_by_rule_on_alert(const Sitting *sitting, const Alert *alert, Decision__Action action,
                          const char *reason);
