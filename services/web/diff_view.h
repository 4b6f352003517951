/* A task's change as the page shows it. Pure. */
#pragma once

#include "base/json.h"
#include "task/task.h"

/*
 * `files` are FilePatch. Those that an objection to `attempt` is about come first, and come whole.
 * Others may come without their lines, which the page then asks for by `only_path`.
 */
json_t *diff_view(const GPtrArray *files, const Task *task, const char *attempt,
                  const char *only_path);
