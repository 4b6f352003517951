#include "send/task_command.h"
#include "verb.h"

static int
run(Cli *cli, char **arguments, GError **error)
{
    return task_command_run(cli, COMMAND__VERB__CANCEL, arguments[0], NULL, error);
}

const CliVerb verb_cancel = {
    .name = "cancel",
    .arguments = "TASK",
    .summary = "Stop a task for good; its attempts stay in the mirror",
    .example = "cancel parse-dates",
    .group = VERB_DECIDE,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
