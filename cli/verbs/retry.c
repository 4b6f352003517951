#include "send/task_command.h"
#include "verb.h"

static int
run(Cli *cli, char **arguments, GError **error)
{
    return task_command_run(cli, COMMAND__VERB__RETRY, arguments[0], NULL, error);
}

const CliVerb verb_retry = {
    .name = "retry",
    .arguments = "TASK",
    .summary = "Give a task that needs you a fresh set of attempts",
    .example = "retry parse-dates",
    .group = VERB_DECIDE,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
