#include "streams/api_error.h"

#include "base/clock.h"

#include <string.h>

/* The first matching pattern wins. The HTTP status is matched as the message's first word. */
static const struct {
    const char *pattern;
    Call__End end;
    Wait wait;
} kinds[] = {
    { "^413 |context (is too large|length|window|size)|context_length|prompt is too long|"
      "maximum length|input too large",
      CALL__END__TOO_LARGE, WAIT__NOTHING },
    { "hit your .{0,20}limit|usage.limit|out of extra usage|daily quota|rate limit exceeded",
      CALL__END__UNAVAILABLE, WAIT__AGENT_LIMIT },
    { "^40[1-4] |(status|error):? 40[1-4]\\b|(invalid|incorrect|no|missing).{0,20}api.?key|"
      "api.?key.{0,20}(invalid|not valid|missing)|not logged in|unauthori[sz]ed|authenticat|"
      "auth (type|method)|credit balance|quota exceeded\\. check|insufficient.quota|"
      "missing environment variable|model.?not.?found|token.{0,30}(expired|refresh)",
      CALL__END__UNAVAILABLE, WAIT__LOGIN },
    { "^429 |(status|error):? 429\\b|rate.?limit|too many requests|quota|resource.exhausted",
      CALL__END__UNAVAILABLE, WAIT__AGENT_LIMIT },
    { "^(408|5\\d\\d) |(status|error):? 5\\d\\d\\b|connect|network|fetch failed|timed? ?out|"
      "overloaded|high demand|server.error|unavailable|bad gateway|stream|ECONN|ENOTFOUND|"
      "EAI_AGAIN|socket|empty or malformed",
      CALL__END__UNAVAILABLE, WAIT__AGENT_DOWN },
};

static GMatchInfo *
find(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    return g_regex_match(regex, text, 0, &match) ? g_steal_pointer(&match) : NULL;
}

static int
number_at(const GMatchInfo *match, int group)
{
    g_autofree char *digits = g_match_info_fetch(match, group);

    return digits != NULL ? (int)g_ascii_strtoll(digits, NULL, 10) : 0;
}

static gint64
after_a_while(const char *message, gint64 now)
{
    g_autoptr(GMatchInfo) match =
        find("try again in (?:(\\d{1,3}) days? ?)?(?:(\\d{1,3}) hours? ?)?"
             "(?:(\\d{1,4}) minutes?)?",
             message);
    gint64 delay_ms = match == NULL ? 0
                                    : number_at(match, 1) * DAY_MS + number_at(match, 2) * HOUR_MS +
                                          number_at(match, 3) * MINUTE_MS;

    return delay_ms > 0 ? now + delay_ms : 0;
}

/* The time is given to the minute, so the reset may come as late as that minute's end. */
static gint64
at_a_time(const char *message, gint64 now)
{
    static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    g_autoptr(GMatchInfo) match = find("try again at (?:([a-z]{3}) (\\d\\d?)[a-z]*, (\\d{4}) )?"
                                       "(\\d\\d?):([0-5]\\d) ?([AP])M",
                                       message);
    g_autoptr(GDateTime) today = g_date_time_new_from_unix_local(now / SECOND_MS);
    int year, month, day;

    if (match == NULL)
        return 0;

    g_autofree char *month_name = g_match_info_fetch(match, 1);
    g_autofree char *half = g_match_info_fetch(match, 6);
    const int hour = number_at(match, 4) % 12 + (g_ascii_toupper(*half) == 'P' ? 12 : 0);

    g_date_time_get_ymd(today, &year, &month, &day);
    if (*month_name != '\0') {
        const char *found = strstr(months, month_name);

        month = found != NULL ? (int)(found - months) / 3 + 1 : 0;
        day = number_at(match, 2);
        year = number_at(match, 3);
    }

    g_autoptr(GDateTime) reset =
        g_date_time_new_local(year, month, day, hour, number_at(match, 5), 0);
    gint64 at = reset != NULL ? g_date_time_to_unix(reset) * SECOND_MS + MINUTE_MS : 0;

    return at > now ? at : 0;
}

gint64
api_error_stated_reset(const char *message, gint64 now)
{
    gint64 at = at_a_time(message, now);

    return at != 0 ? at : after_a_while(message, now);
}

gboolean
api_error_classify(Call *call, int status, const char *message, gint64 now)
{
    g_autofree char *text =
        status != 0 ? g_strdup_printf("%d %s", status, message) : g_strdup(message);

    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autoptr(GMatchInfo) match = find(kinds[i].pattern, text);

        if (match != NULL) {
            call->end = kinds[i].end;
            call->wait = kinds[i].wait;
            call->until_at = api_error_stated_reset(message, now);
            return TRUE;
        }
    }
    return FALSE;
}
