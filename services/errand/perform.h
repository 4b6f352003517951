#pragma once

#include "notify.pb-c.h"

#include <glib.h>

/* Blocks until it is done. A command's output goes to our standard error. */
gboolean perform_errand(const Errand *errand, GError **error);
