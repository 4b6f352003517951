/* Time, always in milliseconds. */
#pragma once

#include <glib.h>

#define SECOND_MS G_GINT64_CONSTANT(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

/* Since the epoch: for records and for people. It can step. */
gint64 clock_now(void);

/* For timeouts. It never steps, and stands still while the machine is suspended. */
gint64 clock_monotonic(void);

/* Reads "500ms", "90s", "1.5h" or "1h30m"; a number without a unit is refused. */
gboolean clock_parse_duration(const char *text, gint64 *out_ms, GError **error);

/* "850ms", "12s", "3m 05s", "2h 10m", "3d 4h". */
char *clock_format_duration(gint64 ms);

/* In local time, by a strftime-like format. */
char *clock_format(gint64 at, const char *format);
