#include "receipt/revert.h"
#include "send/add_briefs.h"
#include "store/tasks.h"
#include "verb.h"

static int
run(Cli *cli, char **arguments, GError **error)
{
    const Config *config = cli_config(cli, error);
    g_autoptr(Txn) txn = config != NULL ? cli_read_existing(cli) : NULL;
    pb_autofree Brief *brief =
        config != NULL ? revert_brief(config, arguments[0], tasks_lookup, txn, error) : NULL;
    g_autoptr(GPtrArray) briefs = g_ptr_array_new();

    g_ptr_array_add(briefs, brief);
    return brief != NULL ? add_briefs_run(cli, briefs, FALSE, error) : EXIT_USAGE;
}

const CliVerb verb_revert = {
    .name = "revert",
    .arguments = "TASK",
    .summary = "Take a landed or delivered task out again, through the gate",
    .example = "revert parse-dates",
    .group = VERB_DECIDE,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
