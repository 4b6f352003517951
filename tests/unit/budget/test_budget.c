#include "budget/budget.h"

#include "base/clock.h"
#include "base/pb.h"

#define NOW (1000 * DAY_MS)

static const BudgetConfig defaults = BUDGET_CONFIG__INIT;

static const struct Case {
    const char *path;
    struct {
        double hours_ago, usd;
    } spent[3];
    double reserved_usd;
    BudgetVerdict want;
    double opens_in_hours;
} cases[] = {
    { "/budget/an-empty-ledger-has-room", .want = BUDGET_ROOM },
    { "/budget/a-run-that-just-fits-starts", { { 1, 7 } }, .want = BUDGET_ROOM },
    { "/budget/reservations-count", { { 1, 3 } }, 5, BUDGET_RESERVED },
    { "/budget/a-full-window-pauses", { { 4, 1 }, { 3, 2 }, { 1, 6 } }, 0, BUDGET_PAUSE, 2 },
    { "/budget/old-spend-leaves-the-window", { { 6, 12 } }, .want = BUDGET_ROOM },
    { "/budget/a-full-day-stops", { { 20, 11 }, { 10, 10 } }, .want = BUDGET_STOP },
    { "/budget/a-stop-beats-a-pause", { { 1, 21 } }, .want = BUDGET_STOP },
    { "/budget/reservations-never-stop", { { 10, 19 } }, 5, BUDGET_RESERVED },
    { "/budget/yesterday-is-forgotten", { { 25, 25 } }, .want = BUDGET_ROOM },
};

static void
test_admit(gconstpointer data)
{
    const struct Case *c = data;
    pb_autofree Ledger *ledger = pb_new(ledger);
    gint64 until_at = NOW;

    for (gsize i = 0; i < G_N_ELEMENTS(c->spent) && c->spent[i].usd > 0; i++)
        budget_record(ledger, &defaults, c->spent[i].usd,
                      NOW - (gint64)(c->spent[i].hours_ago * HOUR_MS));
    g_assert_cmpint(budget_admit(&defaults, ledger, c->reserved_usd, NOW, &until_at), ==, c->want);
    g_assert_cmpint(until_at - NOW, ==, (gint64)(c->opens_in_hours * HOUR_MS));
}

static void
test_a_low_limit_lowers_the_cap(void)
{
    BudgetConfig budget = defaults;
    gint64 until_at;

    budget.stop_usd = 2;
    g_assert_cmpfloat(budget_cap(&budget), ==, 1);
    budget.has_run_usd = TRUE;
    g_assert_cmpfloat(budget_cap(&budget), ==, 2);
    g_assert_cmpint(budget_admit(&budget, NULL, 0, NOW, &until_at), ==, BUDGET_ROOM);
    budget.stop_usd = 0;
    g_assert_cmpint(budget_admit(&budget, NULL, 0, NOW, &until_at), ==, BUDGET_STOP);
}

static void
test_other_spend_counts_until_it_lapses(void)
{
    pb_autofree Ledger *ledger = pb_new(ledger);
    BudgetConfig budget = defaults;
    gint64 until_at = 0;

    budget.ccusage = "ccusage";
    ledger->other_window = pb_new(ledger__entry);
    ledger->other_window->at = NOW + HOUR_MS;
    ledger->other_window->usd = 9;
    g_assert_cmpint(budget_admit(&budget, ledger, 0, NOW, &until_at), ==, BUDGET_PAUSE);
    g_assert_cmpint(until_at, ==, NOW + HOUR_MS);
    g_assert_cmpint(budget_admit(&budget, ledger, 0, until_at, &until_at), ==, BUDGET_ROOM);
    g_assert_cmpint(budget_admit(&defaults, ledger, 0, NOW, &until_at), ==, BUDGET_ROOM);
}

static void
test_no_paid_token_is_free(void)
{
    const Usage usage = { .input = 100000, .output = 50000, .cache_read = 850000 };
    PriceConfig price = PRICE_CONFIG__INIT;
    gboolean estimated;

    g_assert_cmpfloat_with_epsilon(budget_cost(&defaults, NULL, &usage, &estimated), 1, 1e-9);
    g_assert_true(estimated);
    price.input = 2;
    price.output = 10;
    g_assert_cmpfloat_with_epsilon(budget_cost(&defaults, &price, &usage, &estimated), 2.4, 1e-9);
    g_assert_false(estimated);
    price.has_cache_read = TRUE;
    price.cache_read = 0.2;
    g_assert_cmpfloat_with_epsilon(budget_cost(&defaults, &price, &usage, &estimated), 0.87, 1e-9);
    g_assert_cmpfloat(budget_cost(&defaults, NULL, &(Usage){ 9, .usd = 3 }, &estimated), ==, 3);
}

typedef struct {
    gint64 at;
    double usd;
} Spend;

static double
sum_since(const GArray *spends, gint64 since_at)
{
    double usd = 0;

    for (guint i = spends->len; i-- > 0 && g_array_index(spends, Spend, i).at > since_at;)
        usd += g_array_index(spends, Spend, i).usd;
    return usd;
}

/* Greedy lanes for a week, checked against an exact record of their spend. */
static void
test_no_schedule_passes_a_limit(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autoptr(GArray) spends = g_array_new(FALSE, FALSE, sizeof(Spend));
    pb_autofree Ledger *ledger = pb_new(ledger);
    guint running = 0;

    for (gint64 now = NOW; now < NOW + 7 * DAY_MS; now += g_rand_int_range(random, 1, 90000)) {
        gint64 until_at = 0, ignored;
        BudgetVerdict verdict = budget_admit(&defaults, ledger, 5.0 * running, now, &until_at);

        if (verdict == BUDGET_PAUSE) {
            g_assert_cmpint(budget_admit(&defaults, ledger, 0, until_at - 1, &ignored), ==,
                            verdict);
            g_assert_cmpint(budget_admit(&defaults, ledger, 0, until_at, &ignored), ==,
                            BUDGET_ROOM);
        }
        running += verdict == BUDGET_ROOM;
        if (running > 0 && g_rand_int_range(random, 0, 4) == 0) {
            Spend spend = { now, g_rand_int_range(random, 0, 9) ? g_rand_double(random) / 4 : 5 };

            running--;
            g_array_append_val(spends, spend);
            budget_record(ledger, &defaults, spend.usd, now);
        }
        g_assert_cmpfloat(sum_since(spends, now - defaults.window_ms), <=, 12.000001);
        g_assert_cmpfloat(sum_since(spends, now - DAY_MS), <=, 25.000001);
    }
    g_assert_cmpfloat(sum_since(spends, 0), >, 100);
    g_assert_cmpuint(ledger->n_entries, <, 1000);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], test_admit);
    g_test_add_func("/budget/a-low-limit-lowers-the-cap", test_a_low_limit_lowers_the_cap);
    g_test_add_func("/budget/other-spend-counts", test_other_spend_counts_until_it_lapses);
    g_test_add_func("/budget/no-paid-token-is-free", test_no_paid_token_is_free);
    g_test_add_func("/budget/no-schedule-passes-a-limit", test_no_schedule_passes_a_limit);
    return g_test_run();
}
