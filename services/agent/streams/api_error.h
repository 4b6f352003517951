/* What an error from a model's server, or from a CLI, comes down to. Pure. */
#pragma once

#include "lane.pb-c.h"

#include <glib.h>

/*
 * Sets how `call` ended, if the HTTP status (or 0) or the message tells: UNAVAILABLE with its wait
 * and any stated reset, or TOO_LARGE. Returns whether it did.
 */
gboolean api_error_classify(Call *call, int status, const char *message, gint64 now);

/* When a message says to try again, by the local clock; 0 if it does not. */
gint64 api_error_stated_reset(const char *message, gint64 now);
