/* Handing briefs to the board, for `add`, `submit` and `run`. */
#pragma once

#include "cli.h"
#include "store/txn.h"

/* Sends `command` with the config and `briefs`. Briefs that are refused leave no state behind. */
Reply *add_briefs_send(Cli *cli, const Command *command, const Config *config,
                       const GPtrArray *briefs, GError **error);

/* Refuses what the board would, if there is no state yet for it to look at. */
gboolean add_briefs_precheck(Cli *cli, const GPtrArray *briefs, GError **error);

/* Refuses a brief that would replace the unstarted task of another file, which is no edit of it. */
gboolean adding_check_files(Txn *txn, const GPtrArray *briefs, GError **error);

/* Prints what became of each brief. */
void add_briefs_print(const Reply *reply);

/* All of the above for a verb. Returns its exit status. */
int add_briefs_run(Cli *cli, const GPtrArray *briefs, gboolean reserve, GError **error);
