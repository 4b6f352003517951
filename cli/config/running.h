/*
 * No command changes where a running night publishes. Only an edit of its own config file does.
 * A verb that would read another file, or that runs during a wave, uses the night's config.
 */
#pragma once

#include "config/config.pb-c.h"

#include <glib.h>

/* Whether a verb that reads `file`, which the user `named` or not, must use `in_force` instead. */
gboolean config_yields_to_night(const Config *in_force, const char *nights_file, const char *file,
                                gboolean named);

/* Refuses (ERROR_INVALID) `config`, from `file`, if it publishes elsewhere than `in_force`. */
gboolean config_check_same_targets(const Config *in_force, const Config *config, const char *file,
                                   GError **error);
