#include "briefs/read.h"
#include "send/add_briefs.h"
#include "verb.h"

static gboolean parallel, reserve;

static const GOptionEntry options[] = {
    { "parallel", 0, 0, G_OPTION_ARG_NONE, &parallel, "Run a checklist's items side by side" },
    { "reserve", 0, 0, G_OPTION_ARG_NONE, &reserve, "Keep them for lanes that would stand idle" },
    G_OPTION_ENTRY_NULL,
};

static int
run(Cli *cli, char **arguments, GError **error)
{
    const Config *config = cli_config(cli, error);
    g_autoptr(GPtrArray) briefs = config ? briefs_read(arguments, config, parallel, error) : NULL;

    return briefs != NULL ? add_briefs_run(cli, briefs, reserve, error) : EXIT_USAGE;
}

const CliVerb verb_add = {
    .name = "add",
    .arguments = "BRIEF…",
    .summary = "Add tasks from files, folders, checklists or sentences",
    .example = "add briefs/ \"Accept ISO week dates in parse_date\"",
    .group = VERB_WORK,
    .min_arguments = 1,
    .max_arguments = VERB_ANY_NUMBER,
    .options = options,
    .run = run,
};
