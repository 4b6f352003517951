#include "stack/resident.h"
#include "stack/stack.h"
#include "verb.h"
#include "vigil.h"

static int
run(Cli *cli, char **arguments G_GNUC_UNUSED, GError **error)
{
    if (cli_store(cli, error) == NULL)
        return EXIT_UNSETTLED;
    if (stack_supervisor(cli->stack) == NULL) /* Another got there first, which is as good. */
        return EXIT_FINE;

    g_autoptr(Resident) resident = resident_new(cli, error);

    if (resident == NULL)
        return EXIT_UNSETTLED;
    resident_stay();
    vigil_end_night(cli, "the stack was taken down");
    return EXIT_FINE;
}

const Verb verb_supervise = {
    .name = "supervise",
    .summary = "Be the background process of `up` and `web`",
    .example = "supervise",
    .group = VERB_HIDDEN,
    .run = run,
};
