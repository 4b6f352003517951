#include "send/task_command.h"
#include "verb.h"

static int
run(Cli *cli, char **arguments, GError **error)
{
    g_autofree char *text = g_strstrip(g_strjoinv(" ", arguments + 1));

    if (*text == '\0')
        return fail(error, ERROR_INVALID, "the answer is empty");
    return task_command_run(cli, COMMAND__VERB__ANSWER, arguments[0], text, error);
}

const CliVerb verb_answer = {
    .name = "answer",
    .arguments = "TASK TEXT",
    .summary = "Answer a task's question, advise a parked one, or message one that is working",
    .example = "answer parse-dates \"Weeks start on Monday.\"",
    .group = VERB_DECIDE,
    .min_arguments = 2,
    .max_arguments = VERB_ANY_NUMBER,
    .run = run,
};
