/* A task as the verbs that look show it. */
#pragma once

#include "base/json.h"
#include "task/task.h"

/* Its id, state, owner, attempts and reason, and the command that settles it. */
json_t *describe_task(const Task *task);
