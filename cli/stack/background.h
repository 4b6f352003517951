/* The resident stack of another process. */
#pragma once

#include "cli.h"

/* Starts one in the background, without its workers, unless there is one. */
gboolean background_start(Cli *cli, GError **error);

/*
 * Stops a stack that only serves the dashboard, so that the workers get this process's environment.
 * With `restart` it then does background_start(); without, the caller must hold LOCK_RUN.
 */
gboolean background_replace_idle(Cli *cli, gboolean restart, GError **error);

/* Keeps nightshift-web running in the background, with whatever it needs, until `down`. */
gboolean background_start_web(Cli *cli, GError **error);

gboolean background_stop_web(GError **error);

/* Between those two. */
gboolean background_wants_web(void);

/* For a resident stack: starts the dashboard's supervisor if it is wanted and missing. */
void background_keep_web(const Cli *cli);

/* Stops the stack, and waits until it has gone. Nothing to stop is fine. */
gboolean background_stop(Cli *cli, GError **error);
