#include "send/task_command.h"
#include "verb.h"

static int
run(Cli *cli, char **arguments, GError **error)
{
    return task_command_run(cli, COMMAND__VERB__PAUSE, arguments[0], NULL, error);
}

const CliVerb verb_pause = {
    .name = "pause",
    .summary = "Stop handing out work; running agents and the gate go on",
    .example = "pause",
    .group = VERB_DECIDE,
    .run = run,
};
