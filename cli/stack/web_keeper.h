/* The process that keeps the dashboard running from `web` until `down`. */
#pragma once

#include "cli.h"

/* Returns on SIGTERM, or at once if another process already does this. */
gboolean web_keeper_run(Cli *cli, GError **error);
