#include "budget/budget.h"

#include "base/clock.h"
#include "base/pb.h"

/* Sums of cents are not exact in binary, and a run that just fits must fit. */
#define ROUNDING_USD 1e-9
#define PRICED_TOKENS 1e6

double
budget_cap(const BudgetConfig *budget)
{
    const double limit =
        budget->stop_usd > 0 ? MIN(budget->pause_usd, budget->stop_usd) : budget->pause_usd;

    if (budget->run_usd < limit)
        return budget->run_usd;
    /* If one run could reserve the whole limit, nothing would be left for its review. */
    return budget->has_run_usd ? limit : limit / 2;
}

double
budget_spent(const Ledger *ledger, gint64 since_at)
{
    double usd = 0;

    for (gsize i = 0; ledger != NULL && i < ledger->n_entries; i++)
        if (ledger->entries[i]->at > since_at)
            usd += ledger->entries[i]->usd;
    return usd;
}

static void
forget_until(Ledger *ledger, gint64 at)
{
    gsize kept = 0;

    for (gsize i = 0; i < ledger->n_entries; i++) {
        if (ledger->entries[i]->at > at)
            ledger->entries[kept++] = ledger->entries[i];
        else
            pb_free(ledger->entries[i]);
    }
    ledger->n_entries = kept;
}

/* Spend that is close in time shares an entry, so a ledger holds about a thousand at most. */
void
budget_record(Ledger *ledger, const BudgetConfig *budget, double usd, gint64 now)
{
    const gint64 reach_ms = MAX(budget->window_ms, DAY_MS);
    const gint64 grain_ms = MAX(budget->window_ms / 200, 1);

    forget_until(ledger, now - reach_ms);
    if (ledger->n_entries == 0 ||
        ledger->entries[ledger->n_entries - 1]->at / grain_ms < now / grain_ms)
        pb_append(ledger, entries, pb_new(ledger__entry));

    Ledger__Entry *latest = ledger->entries[ledger->n_entries - 1];

    latest->at = MAX(latest->at, now);
    latest->usd += usd;
}

static double
still_counted(const BudgetConfig *budget, const Ledger__Entry *other, gint64 now)
{
    return budget->ccusage != NULL && other != NULL && other->at > now ? other->usd : 0;
}

static double
spent_in_window(const BudgetConfig *budget, const Ledger *ledger, gint64 now)
{
    return budget_spent(ledger, now - budget->window_ms) +
           still_counted(budget, ledger->other_window, now);
}

/* The earliest time at which enough spend has aged out of the window for one more run. */
static gint64
window_opens_at(const BudgetConfig *budget, const Ledger *ledger, double room_usd, gint64 now)
{
    gint64 at = ledger->other_window != NULL ? ledger->other_window->at : 0;
    gint64 best = at > now && spent_in_window(budget, ledger, at) <= room_usd ? at : G_MAXINT64;
    double ours = budget_spent(ledger, 0);

    for (gsize i = 0; i < ledger->n_entries; i++) {
        at = ledger->entries[i]->at + budget->window_ms;
        ours -= ledger->entries[i]->usd;
        if (at > now && ours + still_counted(budget, ledger->other_window, at) <= room_usd)
            return MIN(at, best);
    }
    return best;
}

BudgetVerdict
budget_admit(const BudgetConfig *budget, const Ledger *ledger, double reserved_usd, gint64 now,
             gint64 *out_until_at)
{
    static const Ledger empty = LEDGER__INIT;
    const double day_room = budget->stop_usd - budget_cap(budget) + ROUNDING_USD;
    const double window_room = budget->pause_usd - budget_cap(budget) + ROUNDING_USD;

    ledger = ledger != NULL ? ledger : &empty;

    const double day =
        budget_spent(ledger, now - DAY_MS) + still_counted(budget, ledger->other_day, now);
    const double window = spent_in_window(budget, ledger, now);

    if (day > day_room)
        return BUDGET_STOP;
    if (window > window_room) {
        *out_until_at = window_opens_at(budget, ledger, window_room, now);
        return BUDGET_PAUSE;
    }
    return day + reserved_usd > day_room || window + reserved_usd > window_room ? BUDGET_RESERVED
                                                                                : BUDGET_ROOM;
}

const UsageWindow *
budget_full_window(const BudgetConfig *budget, const AgentState *agent, gint64 now)
{
    const UsageWindow *last = NULL;

    for (gsize i = 0; agent != NULL && i < agent->n_windows; i++) {
        const UsageWindow *window = agent->windows[i];

        if (window->used >= budget->subscription_percent / 100.0 &&
            window->resets_at > (last != NULL ? last->resets_at : now))
            last = window;
    }
    return last;
}

guint64
usage_tokens(const Usage *usage)
{
    return usage->input + usage->output + usage->cache_read + usage->cache_write;
}

static double
priced(const PriceConfig *price, const Usage *usage)
{
    return ((double)usage->input * price->input + (double)usage->output * price->output +
            (double)usage->cache_read * (price->has_cache_read ? price->cache_read : price->input) +
            (double)usage->cache_write *
                (price->has_cache_write ? price->cache_write : price->input)) /
           PRICED_TOKENS;
}

double
budget_cost(const BudgetConfig *budget, const PriceConfig *price, const Usage *usage,
            gboolean *out_estimated)
{
    const guint64 tokens = usage_tokens(usage);

    *out_estimated = price == NULL && usage->usd <= 0 && tokens > 0;
    if (price != NULL && tokens > 0)
        return priced(price, usage);
    return *out_estimated ? budget_cap(budget) * (double)tokens / budget->run_tokens : usage->usd;
}
