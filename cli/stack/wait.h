#pragma once

#include <glib.h>

/* For start-up and shutdown, where there is no event: runs the main context until `is_met`. */
gboolean wait_until(gboolean (*is_met)(gpointer data), gpointer data, gint64 timeout_ms);

/* Waits a while for any write to the user's repository to end, and returns whether it has. */
gboolean wait_for_writes(void);
