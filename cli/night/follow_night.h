/* Follows a night that has begun: shows its progress, handles Ctrl-C, and ends it. */
#pragma once

#include "cli.h"

/* Shows what follows `first_event`, and returns once the night is over or has been stopped. */
gboolean follow_night(Cli *cli, guint64 first_event, gint64 until_at, GError **error);

/* Ends the night, if the board answers soon, and gives its notifications a moment to leave. */
void end_night(Cli *cli, const char *reason);
