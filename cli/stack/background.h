/* The resident stack of another process. */
#pragma once

#include "cli.h"

/* Starts one in the background, without its workers, unless there is one. */
gboolean background_start(Cli *cli, GError **error);

/* Keeps nightshift-web running in the background, with whatever it needs, until `down`. */
gboolean background_start_web(Cli *cli, GError **error);

/* Stops it, and waits until it has gone. Nothing to stop is fine. */
gboolean background_stop(Cli *cli, GError **error);
