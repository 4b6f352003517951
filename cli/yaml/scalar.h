/* Single values, read strictly: what is not exactly of its type is ERROR_INVALID. */
#pragma once

#include <glib.h>

/* true, false, yes, no, on or off, in any letter case. */
gboolean scalar_parse_boolean(const char *text, gboolean *out_value, GError **error);

/* Decimal, from 0 to `most`. A leading zero is refused, as YAML may mean octal by it. */
gboolean scalar_parse_count(const char *text, guint64 most, guint64 *out_value, GError **error);

/* Not negative, with a point for decimals. */
gboolean scalar_parse_amount(const char *text, double *out_value, GError **error);

/* "512MB", "1.5G" or "2GiB", all in powers of 1024; without a unit, only 0. */
gboolean scalar_parse_size(const char *text, guint64 *out_bytes, GError **error);
