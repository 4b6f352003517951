#pragma once

#include <glib.h>

/* Checks Redis's files, and repairs them if they are damaged. No Redis may be running on them. */
gboolean store_repair(GError **error);
