/* When to ask GitHub again, and how long a night waits for it. Pure. */
#pragma once

#include "forge.pb-c.h"

#include <glib.h>

typedef struct {
    gboolean owed;        /* something has happened that no poll has dealt with */
    gint64 next_at;       /* of the next poll, if nothing happens first */
    gint64 not_before;    /* whatever happens */
    gint64 failing_since; /* of the polls in a row that got nothing done, or 0 */
    guint failures;       /* outages in a row */
    gboolean gave_up;     /* the night waits no longer */
    gboolean needs_alert; /* worth an alert */
} PollSchedule;

gboolean schedule_is_due(const PollSchedule *schedule, gint64 now);

/* Takes in how a poll went. */
void schedule_after(PollSchedule *schedule, const PollResult *result, gint64 poll_ms, gint64 now);

gboolean schedule_delays_night(const PollSchedule *schedule, gboolean draining, gint64 now);
