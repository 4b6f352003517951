/* Handing briefs to the board, for `add`, `submit` and `run`. */
#pragma once

#include "cli.h"

/* Sends `command` with the config and `briefs`. Briefs that are refused leave no state behind. */
Reply *add_briefs_send(Cli *cli, const Command *command, const Config *config,
                       const GPtrArray *briefs, GError **error);

/* Before any state exists, refuses what the board would, so that a mistake creates no state. */
gboolean add_briefs_precheck(Cli *cli, const GPtrArray *briefs, GError **error);

/* Makes the board's checks of ids and order, and changes nothing. */
gboolean add_briefs_dry_run(Cli *cli, const GPtrArray *briefs, GError **error);

/* Prints what became of each brief. */
void add_briefs_print(const Reply *reply);

/* Sends the briefs and prints the reply, for a verb. Returns its exit status. */
int add_briefs_run(Cli *cli, const GPtrArray *briefs, gboolean reserve, GError **error);
