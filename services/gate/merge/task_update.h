/* Builds the TaskUpdates with which jobs tell the service what should become of a task. */
#pragma once

#include "landing.pb-c.h"

#include <glib.h>

/* `attempt` may be NULL. */
TaskUpdate *task_update_new(const char *task, const char *attempt, Input__Kind kind);

TaskUpdate *task_update_fail(const Task *task, Failure__Cause cause, const char *summary,
                             const char *evidence);
TaskUpdate *task_update_ask(const char *task, const char *attempt, Wait wait, const char *reason);

/* `before`, then "a, b, c and 4 more", then `after`. */
char *task_update_paths(const char *before, const GPtrArray *paths, const char *after);
