#include "deciding.h"
#include "verb.h"

static int
run(Cli *cli, char **arguments, GError **error)
{
    return deciding_run(cli, COMMAND__VERB__APPROVE, arguments[0], NULL, error);
}

const Verb verb_approve = {
    .name = "approve",
    .arguments = "TASK",
    .summary = "Accept a task's change in place of its review; the gate still tests it",
    .example = "approve parse-dates",
    .group = VERB_DECIDE,
    .fewest = 1,
    .most = 1,
    .run = run,
};
