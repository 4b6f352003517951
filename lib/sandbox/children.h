/* What a command is waiting on, as far as /proc can tell. */
#pragma once

#include <glib.h>

/*
 * The command line of the newest process at least `depth` generations below `ancestor`, and its
 * age; or NULL.
 */
char *children_newest(GPid ancestor, int depth, gint64 *out_age_ms);
