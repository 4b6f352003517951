#include "send/task_command.h"
#include "verb.h"

static int
run(Cli *cli, char **arguments, GError **error)
{
    return task_command_run(cli, COMMAND__VERB__RESUME, arguments[0], NULL, error);
}

const CliVerb verb_resume = {
    .name = "resume",
    .summary = "Hand out work again",
    .example = "resume",
    .group = VERB_DECIDE,
    .run = run,
};
