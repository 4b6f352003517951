/* The checks that `run` makes at the start, while the user is still there to fix things. */
#pragma once

#include "config/config.pb-c.h"

#include <glib.h>

/*
 * The cheap checks, config_check_for_work() among them: it calls no model and runs no test. What
 * would doom the night is ERROR_INVALID, with the fix; what might is a note on standard error.
 */
gboolean preflight_check(const Config *config, gboolean needs_agent, GError **error);

/*
 * For `run --dry-run`. `briefs` would be added; `unfinished` holds the Tasks of earlier nights;
 * `until` is when the night would end.
 */
void preflight_print_plan(const Config *config, GPtrArray *briefs, GPtrArray *unfinished,
                          gint64 until, gboolean json);
