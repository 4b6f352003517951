/*
 * What the page shows of the store as it is now. Every list is cut, so it does not grow with
 * history.
 */
#pragma once

#include "base/json.h"
#include "config/config.pb-c.h"
#include "store/txn.h"

/* The phase, needs-you, lanes, the gate, the queue, alerts and the budget. `tips` may be NULL. */
json_t *live_view(Txn *txn, const Config *config, const json_t *tips);
