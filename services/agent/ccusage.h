/* The user's spend outside Nightshift, from the reports of ccusage. Pure. */
#pragma once

#include "base/json.h"
#include "budget/budget.h"

/*
 * A ledger with only its `other_` entries, from `blocks --active --json` and `daily --json`. Tokens
 * that ccusage has no price for are counted like ours. NULL if either is not such a report.
 */
Ledger *ccusage_read(const BudgetConfig *budget, const json_t *blocks, const json_t *daily,
                     gint64 now);
