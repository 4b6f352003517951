#include "night/progress.h"
#include "verb.h"

static gint64 after;

static const GOptionEntry options[] = {
    { "after", 0, 0, G_OPTION_ARG_INT64, &after, "Begin after this event", "SEQUENCE" },
    G_OPTION_ENTRY_NULL,
};

static int
run(Cli *cli, char **arguments G_GNUC_UNUSED, GError **error)
{
    Store *store = cli_has_state(cli) ? cli_store(cli, error) : NULL;

    if (store != NULL &&
        !store_each_event(store, (guint64)MAX(after, 0), progress_print_event, cli, error))
        return EXIT_INCOMPLETE;
    return EXIT_OK;
}

const CliVerb verb_events = {
    .name = "events",
    .summary = "Print everything that has happened here, an event a line",
    .example = "events --json",
    .group = VERB_LOOK,
    .options = options,
    .run = run,
};
