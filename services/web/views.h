/* What the page shows of the store. Every list is cut, so none of this grows with history. */
#pragma once

#include "base/json.h"
#include "store/txn.h"
#include "task/task.h"

/* Needs-you, lanes, the gate, the queue, alerts and spend, as they are now. */
json_t *views_live(Txn *txn, const Config *config);

/* The task's record and baton, with what the user may do to it. */
json_t *views_task(Txn *txn, const Config *config, const Task *task);
