/* When to ask GitHub again, and how long a night waits for it. Pure. */
#pragma once

#include "forge.pb-c.h"

#include <glib.h>

typedef struct {
    gboolean owed;        /* something has happened that no round has dealt with */
    gint64 next_at;       /* of the next round, if nothing happens first */
    gint64 not_before;    /* whatever happens */
    gint64 failing_since; /* of the rounds in a row that got nothing done, or 0 */
    guint failures;       /* outages in a row */
    gboolean gave_up;     /* the night waits no longer */
    gboolean in_trouble;  /* worth an alert */
} Schedule;

gboolean schedule_is_due(const Schedule *schedule, gint64 now);

/* Takes in how a round went. */
void schedule_after(Schedule *schedule, const Round *round, gint64 poll_ms, gint64 now);

gboolean schedule_holds_night(const Schedule *schedule, gboolean draining, gint64 now);
