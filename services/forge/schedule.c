#include "schedule.h"

#include "base/backoff.h"
#include "base/text.h"

#define FAILURES_BEFORE_ALERT 7 /* about a minute */
#define LONGEST_BACK_OFF_MS (5 * MINUTE_MS)
#define LONGEST_LIMIT_MS (3 * HOUR_MS) /* a quota comes back within one */
#define DRAIN_PATIENCE_MS (3 * SECOND_MS)

gboolean
schedule_is_due(const PollSchedule *schedule, gint64 now)
{
    return now >= schedule->not_before && (schedule->owed || now >= schedule->next_at);
}

void
schedule_after(PollSchedule *schedule, const PollResult *result, gint64 poll_ms, gint64 now)
{
    gboolean failed = !text_is_empty(result->error);
    gboolean outage = failed && !result->refused && result->limited_ms == 0;
    gint64 back_off = backoff_delay(SECOND_MS, schedule->failures, LONGEST_BACK_OFF_MS);

    schedule->failures = outage ? schedule->failures + 1 : 0;
    if (!failed || result->refused || result->n_updates > 0)
        schedule->failing_since = 0;
    else if (schedule->failing_since == 0)
        schedule->failing_since = now;
    schedule->gave_up =
        schedule->failures >= FAILURES_BEFORE_ALERT ||
        (schedule->failing_since != 0 && now - schedule->failing_since >= LONGEST_LIMIT_MS);
    schedule->needs_alert = result->refused || schedule->gave_up;
    schedule->owed |= failed && !result->refused;
    schedule->not_before = now + (outage ? back_off : result->limited_ms);
    /* GitHub locks out clients that keep repeating a refused request. */
    schedule->next_at = now + (result->refused ? MAX(poll_ms, MINUTE_MS) : poll_ms);
}

gboolean
schedule_delays_night(const PollSchedule *schedule, gboolean draining, gint64 now)
{
    if (!schedule->owed || schedule->gave_up)
        return FALSE;
    return !draining || schedule->not_before - now < DRAIN_PATIENCE_MS;
}
