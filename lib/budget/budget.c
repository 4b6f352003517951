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

/* One of the two limits. `other` is the user's own spend that counts against it. */
typedef struct {
    gint64 span_ms;
    double room_usd; /* the most that may be spent if one more run is to fit */
    const Ledger__Entry *other;
} SpendLimit;

static SpendLimit
day_limit(const BudgetConfig *budget, const Ledger *ledger)
{
    return (SpendLimit){ DAY_MS, budget->stop_usd - budget_cap(budget) + ROUNDING_USD,
                         ledger->other_day };
}

static double
spent_within(const BudgetConfig *budget, const Ledger *ledger, const SpendLimit *limit, gint64 now)
{
    return budget_spent(ledger, now - limit->span_ms) + still_counted(budget, limit->other, now);
}

/* The earliest time at which enough spend has aged out of the limit's span for one more run. */
static gint64
opens_at(const BudgetConfig *budget, const Ledger *ledger, const SpendLimit *limit, gint64 now)
{
    gint64 at = limit->other != NULL ? limit->other->at : 0;
    gint64 best =
        at > now && spent_within(budget, ledger, limit, at) <= limit->room_usd ? at : G_MAXINT64;
    double ours = budget_spent(ledger, 0);

    for (gsize i = 0; i < ledger->n_entries; i++) {
        at = ledger->entries[i]->at + limit->span_ms;
        ours -= ledger->entries[i]->usd;
        if (at > now && ours + still_counted(budget, limit->other, at) <= limit->room_usd)
            return MIN(at, best);
    }
    return best;
}

gint64
budget_day_opens_at(const BudgetConfig *budget, const Ledger *ledger, gint64 now)
{
    if (ledger == NULL || budget->stop_usd <= 0)
        return 0;

    const SpendLimit day = day_limit(budget, ledger);
    const gint64 at = opens_at(budget, ledger, &day, now);

    return at != G_MAXINT64 ? at : 0;
}

BudgetVerdict
budget_admit(const BudgetConfig *budget, const Ledger *ledger, double reserved_usd, gint64 now,
             gint64 *out_until_at)
{
    static const Ledger empty = LEDGER__INIT;

    ledger = ledger != NULL ? ledger : &empty;

    const SpendLimit day = day_limit(budget, ledger);
    const SpendLimit window = { budget->window_ms,
                                budget->pause_usd - budget_cap(budget) + ROUNDING_USD,
                                ledger->other_window };
    const double in_day = spent_within(budget, ledger, &day, now);
    const double in_window = spent_within(budget, ledger, &window, now);

    if (in_day > day.room_usd)
        return BUDGET_STOP;
    if (in_window > window.room_usd) {
        *out_until_at = opens_at(budget, ledger, &window, now);
        return BUDGET_PAUSE;
    }
    return in_day + reserved_usd > day.room_usd || in_window + reserved_usd > window.room_usd
               ? BUDGET_RESERVED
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
