#include "stack/background.h"
#include "stack/locks.h"
#include "verb.h"

static int
run(Cli *cli, char **arguments G_GNUC_UNUSED, GError **error)
{
    gboolean was_up = locks_taken(LOCK_RESIDENT) || locks_taken(LOCK_WEB);

    if (!background_stop_web(error) || !background_stop(cli, error))
        return EXIT_INCOMPLETE;
    if (cli->json)
        output_json(json_pack("{sb sb}", "up", FALSE, "was_up", was_up));
    else
        output(STYLE_PLAIN, was_up ? "Nightshift is down.\n" : "Nightshift was not up.\n");
    return EXIT_OK;
}

const CliVerb verb_down = {
    .name = "down",
    .summary = "Stop everything; unfinished tasks carry on with the next `run` or `up`",
    .example = "down",
    .group = VERB_WORK,
    .run = run,
};
