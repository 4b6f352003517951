/* What a run costs, and whether there is room for one more. Pure. */
#pragma once

#include "config/agents.pb-c.h"
#include "run.pb-c.h"

#include <glib.h>

/* The most that one run may spend: `run_usd`, or less under a limit that is no higher. */
double budget_cap(const BudgetConfig *budget);

/* Our own spend after `since_at`. The ledger, which may be NULL, reaches back a day or a window. */
double budget_spent(const Ledger *ledger, gint64 since_at);

/* Adds to `ledger` (on the heap), and forgets what no limit counts any longer. */
void budget_record(Ledger *ledger, const BudgetConfig *budget, double usd, gint64 now);

typedef enum {
    BUDGET_STOP,     /* no room in the day's limit */
    BUDGET_PAUSE,    /* no room in the window's, until `out_until_at` */
    BUDGET_RESERVED, /* there may be room once the runs under way have given back what they left */
    BUDGET_ROOM,
} BudgetVerdict;

/* Whether a run may reserve its cap, given that other runs have reserved `reserved_usd`. */
BudgetVerdict budget_admit(const BudgetConfig *budget, const Ledger *ledger, double reserved_usd,
                           gint64 now, gint64 *out_until_at);

/* After BUDGET_STOP: when the day's limit has room for a run again; 0 if it never will. */
gint64 budget_day_opens_at(const BudgetConfig *budget, const Ledger *ledger, gint64 now);

/* Of the windows that have used our share of a subscription, the last to reset; or NULL. */
const UsageWindow *budget_full_window(const BudgetConfig *budget, const AgentState *agent,
                                      gint64 now);

/* What an agent has said about one run. No token is in two counts. */
typedef struct {
    guint64 input, output, cache_read, cache_write;
    double usd; /* 0 if it gave no figure */
} Usage;

guint64 usage_tokens(const Usage *usage);

/*
 * In dollars: by `price` if there is one, else the agent's own figure, else the share of the cap
 * that its tokens are of `run_tokens`, which is an estimate.
 */
double budget_cost(const BudgetConfig *budget, const PriceConfig *price, const Usage *usage,
                   gboolean *out_estimated);
