/* The task life cycle: the only code that changes a Task. No clock, no I/O. */
#pragma once

#include "task/task.h"

/*
 * Moves `task` (on the heap) by `input`. An input that its state does not allow is refused with
 * ERROR_INVALID, in words fit for the user, and changes nothing.
 */
gboolean lifecycle_step(Task *task, const Input *input, const TaskRules *rules, gint64 now,
                        GError **error);

/* Whether `brief` may still take the place of the task's own. */
gboolean lifecycle_can_replace(const Task *task, const Brief *brief);
