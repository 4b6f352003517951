#pragma once

#include <glib.h>

/* Passes what publishers send on to subscribers. Returns only on failure. */
gboolean proxy_run(GError **error);
