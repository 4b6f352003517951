#include "ccusage.h"

#include "base/clock.h"
#include "base/pb.h"
#include "budget/budget.h"
#include "fields.h"

static double
estimate(const BudgetConfig *budget, guint64 tokens)
{
    gboolean estimated;

    return budget_cost(budget, NULL, &(Usage){ .input = tokens }, &estimated);
}

/* Of one day's tokens, those without a price; of the models in `only`, if that is given. */
static guint64
count_unpriced(const json_t *day, const json_t *only)
{
    const json_t *models = field(day, "modelBreakdowns");
    guint64 tokens = 0;

    for (gsize i = 0; i < json_array_size(models); i++) {
        const json_t *model = json_array_get(models, i);
        gboolean counts = only == NULL;

        for (gsize j = 0; j < json_array_size(only); j++)
            counts |= json_equal(json_array_get(only, j), field(model, "modelName"));
        if (counts && json_is_true(field(model, "missingPricing")))
            tokens += field_count(model, "inputTokens") + field_count(model, "outputTokens") +
                      field_count(model, "cacheReadTokens") +
                      field_count(model, "cacheCreationTokens");
    }
    return tokens;
}

static void
read_today(Ledger__Entry *entry, const BudgetConfig *budget, const json_t *days, gint64 now)
{
    g_autofree char *date = clock_format(now, "%F");
    g_autoptr(GDateTime) today = g_date_time_new_from_unix_local(now / SECOND_MS);

    entry->at = now + (24 - g_date_time_get_hour(today)) * HOUR_MS -
                g_date_time_get_minute(today) * MINUTE_MS;
    for (gsize i = 0; i < json_array_size(days); i++) {
        const json_t *day = json_array_get(days, i);

        if (field_is(day, "period", date) || field_is(day, "date", date))
            entry->usd +=
                field_number(day, "totalCost") + estimate(budget, count_unpriced(day, NULL));
    }
}

/* A block does not say which of its tokens lack a price; the days that it lies in give a bound. */
static void
read_block(Ledger__Entry *entry, const BudgetConfig *budget, const json_t *block,
           const json_t *days)
{
    g_autoptr(GDateTime) end = g_date_time_new_from_iso8601(field_text(block, "endTime"), NULL);
    const guint64 tokens = field_count(block, "totalTokens");
    const double usd = field_number(block, "costUSD");
    guint64 unpriced = usd > 0 ? 0 : tokens;

    if (end == NULL || !json_is_true(field(block, "isActive")))
        return;
    for (gsize i = 0; i < json_array_size(days); i++)
        unpriced += count_unpriced(json_array_get(days, i), field(block, "models"));
    entry->at = g_date_time_to_unix(end) * SECOND_MS;
    entry->usd += usd + estimate(budget, MIN(unpriced, tokens));
}

Ledger *
ccusage_read(const BudgetConfig *budget, const json_t *blocks, const json_t *daily, gint64 now)
{
    const json_t *active = field(blocks, "blocks"), *days = field(daily, "daily");

    if (!json_is_array(active) || !json_is_array(days))
        return NULL;

    Ledger *ledger = pb_new(ledger);

    ledger->other_window = pb_new(ledger__entry);
    ledger->other_day = pb_new(ledger__entry);
    read_today(ledger->other_day, budget, days, now);
    for (gsize i = 0; i < json_array_size(active); i++)
        read_block(ledger->other_window, budget, json_array_get(active, i), days);
    return ledger;
}
