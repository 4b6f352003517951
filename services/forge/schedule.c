#include "schedule.h"

#include "base/backoff.h"
#include "base/text.h"

#define FAILURES_BEFORE_ALERT 7 /* about a minute */
#define LONGEST_BACK_OFF_MS (5 * MINUTE_MS)
#define LONGEST_LIMIT_MS (3 * HOUR_MS) /* a quota comes back within one */
#define DRAIN_PATIENCE_MS (3 * SECOND_MS)

gboolean
schedule_is_due(const Schedule *schedule, gint64 now)
{
    return now >= schedule->not_before && (schedule->owed || now >= schedule->next_at);
}

void
schedule_after(Schedule *schedule, const Round *round, gint64 poll_ms, gint64 now)
{
    gboolean failed = !text_is_empty(round->error);
    gboolean outage = failed && !round->refused && round->limited_ms == 0;
    gint64 back_off = backoff_delay(SECOND_MS, schedule->failures, LONGEST_BACK_OFF_MS);

    schedule->failures = outage ? schedule->failures + 1 : 0;
    if (!failed || round->refused || round->n_moves > 0)
        schedule->failing_since = 0;
    else if (schedule->failing_since == 0)
        schedule->failing_since = now;
    schedule->gave_up =
        schedule->failures >= FAILURES_BEFORE_ALERT ||
        (schedule->failing_since != 0 && now - schedule->failing_since >= LONGEST_LIMIT_MS);
    schedule->in_trouble = round->refused || schedule->gave_up;
    schedule->owed |= failed && !round->refused;
    schedule->not_before = now + (outage ? back_off : round->limited_ms);
    /* GitHub locks out a client that keeps on with what it refuses. */
    schedule->next_at = now + (round->refused ? MAX(poll_ms, MINUTE_MS) : poll_ms);
}

gboolean
schedule_holds_night(const Schedule *schedule, gboolean draining, gint64 now)
{
    if (!schedule->owed || schedule->gave_up)
        return FALSE;
    return !draining || schedule->not_before - now < DRAIN_PATIENCE_MS;
}
