#include "base/clock.h"
#include "night/until.h"

static void
test_until(void)
{
    static const struct {
        const char *text;
        gint64 minutes; /* from 22:30; 0: refused */
    } cases[] = {
        { "07:00", 510 }, { "7:00", 510 }, { "23:00", 30 }, { "22:30", 1440 },
        { "6h", 360 },    { "24:00", 0 },  { "7", 0 },      { "soon", 0 },
    };
    g_autoptr(GDateTime) now = g_date_time_new_utc(2030, 12, 31, 22, 30, 0);
    gint64 now_at = g_date_time_to_unix(now) * SECOND_MS;

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        gint64 at = now_at;

        g_assert_cmpint(until_parse(cases[i].text, now, &at, NULL), ==, cases[i].minutes != 0);
        g_assert_cmpint(at - now_at, ==, cases[i].minutes * MINUTE_MS);
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/until/is-the-next-such-time", test_until);
    return g_test_run();
}
