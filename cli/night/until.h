#pragma once

#include <glib.h>

/* The moment that `--until` means: the next "07:00" after `now`, or a duration such as "6h" on. */
gboolean until_parse(const char *text, GDateTime *now, gint64 *out_at, GError **error);
