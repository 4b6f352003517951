#include "report/report.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

static GDateTime *
read_local(const char *day, const char *time)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autofree char *text = g_strdup_printf("%sT%s", day, time);

    return g_date_time_new_from_iso8601(text, zone);
}

/* The latest moment, up to `now`, at which the clock showed `time`. */
static GDateTime *
read_time_of_day(const char *time, gint64 now)
{
    g_autofree char *today = clock_format(now, "%F");
    g_autoptr(GDateTime) moment = read_local(today, time);

    if (moment != NULL && g_date_time_to_unix(moment) * SECOND_MS > now)
        return g_date_time_add_days(moment, -1);
    return g_steal_pointer(&moment);
}

static GDateTime *
read_moment(const char *text, gint64 now)
{
    if (!g_str_is_ascii(text))
        return NULL;

    g_auto(GStrv) parts = g_regex_split_simple(
        "^(?:(\\d{4}-\\d\\d-\\d\\d)[T ]?)?(?:(\\d\\d?):(\\d\\d)(:[\\d.]+)?(Z|[+-][\\d:]+)?)?$",
        text, 0, 0);
    enum { DAY = 1, HOUR, MINUTE, SECOND, ZONE, PARTS };
    const char *part[PARTS] = { "", "", "", "", "", "" };

    for (gsize i = 0; i < PARTS && parts[i] != NULL; i++)
        part[i] = parts[i];
    if (*part[DAY] == '\0' && *part[HOUR] == '\0')
        return NULL;

    g_autofree char *time =
        g_strdup_printf("%02d:%s%s%s", atoi(part[HOUR]), text_or(part[MINUTE], "00"),
                        text_or(part[SECOND], ":00"), part[ZONE]);

    return *part[DAY] != '\0' ? read_local(part[DAY], time) : read_time_of_day(time, now);
}

gboolean
report_parse_since(const char *text, gint64 now, gint64 *out_at, GError **error)
{
    gint64 ago_ms;

    if (clock_parse_duration(text, &ago_ms, NULL)) {
        *out_at = MAX(now - ago_ms, 0);
        return TRUE;
    }

    g_autoptr(GDateTime) moment = read_moment(text, now);

    if (moment == NULL)
        return fail(error, ERROR_INVALID,
                    "'%s' is not a time such as 12h, 22:00, 2027-01-31 or \"2027-01-31 22:00\"",
                    text);
    if (g_date_time_to_unix(moment) * SECOND_MS > now)
        return fail(error, ERROR_INVALID, "'%s' is in the future", text);
    *out_at = MAX(g_date_time_to_unix(moment) * SECOND_MS, 0);
    return TRUE;
}
