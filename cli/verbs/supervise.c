#include "night/follow_night.h"
#include "stack/background.h"
#include "stack/resident.h"
#include "stack/stack.h"
#include "stack/web_keeper.h"
#include "verb.h"

static int
run(Cli *cli, char **arguments, GError **error)
{
    if (g_strcmp0(arguments[0], "web") == 0)
        return web_keeper_run(cli, error) ? EXIT_OK : EXIT_INCOMPLETE;
    if (cli_store(cli, error) == NULL)
        return EXIT_INCOMPLETE;
    if (stack_supervisor(cli->stack) == NULL) /* Another process already runs it. */
        return EXIT_OK;

    g_autoptr(Resident) resident = resident_new(cli, error);

    if (resident == NULL)
        return EXIT_INCOMPLETE;
    if (background_wants_web()) /* The page shows the limits of the file as it is now. */
        resident_follow_config(resident);
    resident_run_until_signal();
    if (resident_is_working(resident)) /* Otherwise any night on record was another stack's. */
        end_night(cli, "the stack was taken down");
    return EXIT_OK;
}

const CliVerb verb_supervise = {
    .name = "supervise",
    .arguments = "[web]",
    .max_arguments = 1,
    .summary = "Be the background process of `up` and `web`",
    .example = "supervise",
    .group = VERB_HIDDEN,
    .run = run,
};
