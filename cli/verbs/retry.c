#include "deciding.h"
#include "verb.h"

static int
run(Cli *cli, char **arguments, GError **error)
{
    return deciding_run(cli, COMMAND__VERB__RETRY, arguments[0], NULL, error);
}

const Verb verb_retry = {
    .name = "retry",
    .arguments = "TASK",
    .summary = "Give a task that needs you a fresh set of attempts",
    .example = "retry parse-dates",
    .group = VERB_DECIDE,
    .fewest = 1,
    .most = 1,
    .run = run,
};
