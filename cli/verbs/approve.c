#include "send/task_command.h"
#include "verb.h"

static int
run(Cli *cli, char **arguments, GError **error)
{
    return task_command_run(cli, COMMAND__VERB__APPROVE, arguments[0], NULL, error);
}

const CliVerb verb_approve = {
    .name = "approve",
    .arguments = "TASK",
    .summary = "Accept a task's change in place of its review; the gate still tests it",
    .example = "approve parse-dates",
    .group = VERB_DECIDE,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
