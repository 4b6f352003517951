/* Time, always in milliseconds. */
#pragma once

#include <glib.h>

#define SECOND_MS G_GINT64_CONSTANT(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

/* Since the epoch: for records and for people. It can step. */
gint64 clock_now(void);

/* For pacing and for measuring. It never steps, but it runs on while processes are stopped. */
gint64 clock_monotonic(void);

/* Whoever waits for a deadline of clock_awake() must read that clock at least this often. */
#define CLOCK_AWAKE_POLL_MS 500

/*
 * For time limits: the time for which this process has been running. A suspend, a SIGSTOP or a
 * paused container or virtual machine all show as a gap between two readings, and a gap counts as
 * one second at most. It is never 0, and means nothing to another process.
 */
gint64 clock_awake(void);

/* Reads "500ms", "90s", "1.5h" or "1h30m"; a number without a unit is refused. */
gboolean clock_parse_duration(const char *text, gint64 *out_ms, GError **error);

/* "850ms", "12s", "3m 05s", "2h 10m", "3d 4h". */
char *clock_format_duration(gint64 ms);

/* In local time, by a strftime-like format. */
char *clock_format(gint64 at, const char *format);
