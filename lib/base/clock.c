#include "base/clock.h"

#include "base/error.h"

#include <string.h>

#define LONGEST_DURATION_MS (36500 * DAY_MS)

static const struct {
    const char *name;
    gint64 ms;
} units[] = {
    { "ms", 1 },      { "s", SECOND_MS }, { "m", MINUTE_MS },
    { "h", HOUR_MS }, { "d", DAY_MS },    { "w", 7 * DAY_MS },
};

gint64
clock_now(void)
{
    return g_get_real_time() / 1000;
}

gint64
clock_monotonic(void)
{
    return g_get_monotonic_time() / 1000;
}

gint64
clock_awake(void)
{
    static GMutex lock;
    static gint64 read_at, awake_ms = 1;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    const gint64 now = clock_monotonic();

    awake_ms += MIN(now - read_at, SECOND_MS);
    read_at = now;
    return awake_ms;
}

/* Adds one number with its unit to `total`, and returns what follows it, or NULL. */
static const char *
read_term(const char *text, double *total)
{
    char *unit;
    double count = g_ascii_strtod(text, &unit);

    if (!g_ascii_isdigit(*text) || unit != text + strspn(text, "0123456789."))
        return NULL;
    unit += strspn(unit, " ");
    for (gsize i = 0; i < G_N_ELEMENTS(units); i++) {
        if (g_str_has_prefix(unit, units[i].name)) {
            *total += count * (double)units[i].ms;
            unit += strlen(units[i].name);
            return unit + strspn(unit, " ");
        }
    }
    return NULL;
}

gboolean
clock_parse_duration(const char *text, gint64 *out_ms, GError **error)
{
    double total = 0;
    const char *rest = text;

    do
        rest = read_term(rest, &total);
    while (rest != NULL && *rest != '\0');
    if (rest == NULL || total > (double)LONGEST_DURATION_MS)
        return fail(error, ERROR_INVALID, "'%s' is not a duration such as 90s, 40m, 1h30m or 7d",
                    text);
    *out_ms = (gint64)total;
    return TRUE;
}

char *
clock_format_duration(gint64 ms)
{
    if (ms < SECOND_MS)
        return g_strdup_printf("%dms", (int)MAX(ms, 0));
    if (ms < MINUTE_MS)
        return g_strdup_printf("%ds", (int)(ms / SECOND_MS));
    if (ms < HOUR_MS)
        return g_strdup_printf("%dm %02ds", (int)(ms / MINUTE_MS), (int)(ms / SECOND_MS % 60));
    if (ms < DAY_MS)
        return g_strdup_printf("%dh %02dm", (int)(ms / HOUR_MS), (int)(ms / MINUTE_MS % 60));
    return g_strdup_printf("%dd %dh", (int)(ms / DAY_MS), (int)(ms / HOUR_MS % 24));
}

char *
clock_format(gint64 at, const char *format)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(at / SECOND_MS);

    return time != NULL ? g_date_time_format(time, format) : g_strdup("?");
}
