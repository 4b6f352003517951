#include "deciding.h"
#include "verb.h"

static int
run(Cli *cli, char **arguments, GError **error)
{
    return deciding_run(cli, COMMAND__VERB__CANCEL, arguments[0], NULL, error);
}

const Verb verb_cancel = {
    .name = "cancel",
    .arguments = "TASK",
    .summary = "Stop a task for good; its attempts stay in the mirror",
    .example = "cancel parse-dates",
    .group = VERB_DECIDE,
    .fewest = 1,
    .most = 1,
    .run = run,
};
