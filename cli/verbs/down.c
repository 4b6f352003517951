#include "base/site.h"
#include "stack/background.h"
#include "stack/locks.h"
#include "stack/resident.h"
#include "verb.h"

#include <unistd.h>

static int
run(Cli *cli, char **arguments G_GNUC_UNUSED, GError **error)
{
    g_autofree char *web_flag = site_path(RESIDENT_WEB_FILE);
    gboolean was_up = locks_taken(LOCK_RESIDENT);

    if (!background_stop(cli, error))
        return EXIT_INCOMPLETE;
    unlink(web_flag);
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
