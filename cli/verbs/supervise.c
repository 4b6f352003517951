#include "night/follow_night.h"
#include "stack/resident.h"
#include "stack/stack.h"
#include "verb.h"

static int
run(Cli *cli, char **arguments G_GNUC_UNUSED, GError **error)
{
    if (cli_store(cli, error) == NULL)
        return EXIT_INCOMPLETE;
    if (stack_supervisor(cli->stack) == NULL) /* Another process already runs it. */
        return EXIT_OK;

    g_autoptr(Resident) resident = resident_new(cli, error);

    if (resident == NULL)
        return EXIT_INCOMPLETE;
    resident_run_until_signal();
    end_night(cli, "the stack was taken down");
    return EXIT_OK;
}

const CliVerb verb_supervise = {
    .name = "supervise",
    .summary = "Be the background process of `up` and `web`",
    .example = "supervise",
    .group = VERB_HIDDEN,
    .run = run,
};
