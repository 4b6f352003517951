/* One task, as its page and its place under Needs you show it. */
#pragma once

#include "base/json.h"
#include "store/txn.h"
#include "task/task.h"

/* Its record and notes, its mark, and what the user may do to it. */
json_t *task_view(Txn *txn, const Config *config, const Task *task);
