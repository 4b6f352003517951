#include "base/clock.h"
#include "base/error.h"
#include "report/report.h"

/* 2027-01-02 07:30 in a zone two hours east of UTC. */
#define NOW G_GINT64_CONSTANT(1798867800000)
#define REFUSED (-1)

static const struct Case {
    const char *text;
    gint64 ago_ms;
} cases[] = {
    { "12h", 12 * HOUR_MS },
    { "1h30m", 90 * MINUTE_MS },
    { "7:00", 30 * MINUTE_MS },
    { "22:00", 570 * MINUTE_MS },
    { "07:30:01", DAY_MS - SECOND_MS },
    { "2027-01-02", 450 * MINUTE_MS },
    { "2027-01-01 22:00", 570 * MINUTE_MS },
    { "2027-01-02T05:00:00Z", 30 * MINUTE_MS },
    { "2027-01-02T06:00:00.250+01:00", 30 * MINUTE_MS },
    { "36000d", NOW },
    { "", REFUSED },
    { "12", REFUSED },
    { "25:00", REFUSED },
    { "2026-02-30", REFUSED },
    { "2027-01-03", REFUSED },
    { "last night", REFUSED },
    { "\xff", REFUSED },
};

static void
test_since(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        gint64 at = 0;

        g_test_message("case %zu", i);
        if (report_parse_since(cases[i].text, NOW, &at, &error))
            g_assert_cmpint(NOW - at, ==, cases[i].ago_ms);
        else
            g_assert_true(cases[i].ago_ms == REFUSED && error_is(error, ERROR_INVALID));
    }
}

int
main(int argc, char **argv)
{
    g_setenv("TZ", "EET-2", TRUE);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/since/durations-times-and-dates-are-read-in-local-time", test_since);
    return g_test_run();
}
