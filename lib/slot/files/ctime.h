/*
 * Whether a file has been touched, by its ctime, which no command can set back.
 * Times are in nanoseconds since the epoch.
 */
#pragma once

#include <glib.h>
#include <sys/stat.h>

/* No later change has an earlier time, though a very recent one may have the same. */
gint64 ctime_now(void);

/* Waits some milliseconds, so that every change so far has an earlier time. */
gint64 ctime_next(void);

gint64 ctime_of(const struct stat *file);

/* The last change at or under `path`, following no link. 0 if there is nothing. */
gint64 ctime_newest(const char *path);
