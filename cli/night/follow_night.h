/* Sits up with a night that has begun: its progress, Ctrl-C, and its end. */
#pragma once

#include "cli.h"

/* Shows what follows `first_event`, and returns once the night is over or has been stopped. */
gboolean follow_night(Cli *cli, guint64 first_event, gint64 until_at, GError **error);

/* Ends the night, if the board answers soon, and gives its notifications a moment to leave. */
void end_night(Cli *cli, const char *reason);
