/* A task as the user is told of it, so that the terminal, the dashboard and receipts agree. Pure.
 */
#pragma once

#include "task/task.h"

#include <jansson.h>

/* The name of its state, or "no change" for a task that needed none. */
const char *task_state_words(const Task *task);

/* It has landed or been delivered as a commit, and so has a grade to show. */
gboolean task_has_receipt(const Task *task);

/* Its reason. Once it has a receipt, with its grade, and then a line for each caution. */
char *task_news(const Task *task);

/* The objections to its attempt that the user has overruled: new strings, a line each. */
GPtrArray *task_approvals(const Task *task);

/* The record without an outdated proof, and with its `cautions`, open `objections` and `approvals`.
 */
json_t *task_to_json(const Task *task);
