#include "night/until.h"

#include "base/clock.h"
#include "base/error.h"

#include <stdlib.h>
#include <string.h>

static GDateTime *
at_time_of_day(GDateTime *day, int hour, int minute)
{
    return g_date_time_new(g_date_time_get_timezone(day), g_date_time_get_year(day),
                           g_date_time_get_month(day), g_date_time_get_day_of_month(day), hour,
                           minute, 0);
}

gboolean
until_parse(const char *text, GDateTime *now, gint64 *out_at, GError **error)
{
    gint64 length;

    if (clock_parse_duration(text, &length, NULL)) {
        *out_at =
            g_date_time_to_unix(now) * SECOND_MS + g_date_time_get_microsecond(now) / 1000 + length;
        return TRUE;
    }
    if (!g_regex_match_simple("^([01]?[0-9]|2[0-3]):[0-5][0-9]$", text, 0, 0))
        return fail(error, ERROR_INVALID,
                    "--until takes a time such as 07:00 or a duration such as 6h, not '%s'", text);

    int hour = (int)strtol(text, NULL, 10), minute = (int)strtol(strchr(text, ':') + 1, NULL, 10);
    g_autoptr(GDateTime) next_day = g_date_time_add_days(now, 1);
    g_autoptr(GDateTime) today = at_time_of_day(now, hour, minute);
    g_autoptr(GDateTime) tomorrow = at_time_of_day(next_day, hour, minute);

    *out_at =
        g_date_time_to_unix(g_date_time_compare(today, now) > 0 ? today : tomorrow) * SECOND_MS;
    return TRUE;
}
