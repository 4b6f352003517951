#include "deciding.h"
#include "verb.h"

static int
run(Cli *cli, char **arguments, GError **error)
{
    return deciding_run(cli, COMMAND__VERB__PAUSE, arguments[0], NULL, error);
}

const Verb verb_pause = {
    .name = "pause",
    .summary = "Stop handing out work; running agents and the gate go on",
    .example = "pause",
    .group = VERB_DECIDE,
    .run = run,
};
