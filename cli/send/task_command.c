#include "send/task_command.h"

#include "base/error.h"
#include "output.h"
#include "task/task.h"
#include "verb.h"

int
task_command_run(Cli *cli, Command__Verb verb, const char *task, const char *text, GError **error)
{
    g_autoptr(Txn) before = NULL;
    pb_autofree Command *command = pb_new(command);

    if (!cli_has_state(cli))
        return fail(error, ERROR_INVALID, "there are no tasks here yet");
    if (task != NULL &&
        ((before = cli_read(cli, error)) == NULL || cli_find_task(before, task, error) == NULL))
        return EXIT_USAGE;
    command->verb = verb;
    pb_set(&command->task, task);
    pb_set(&command->text, text);

    pb_autofree Reply *reply = cli_call(cli, command, error);
    g_autoptr(Txn) txn = reply != NULL && task != NULL ? cli_read(cli, NULL) : NULL;
    const Task *after = txn != NULL ? txn_get(txn, task, task) : NULL;

    if (reply == NULL)
        return EXIT_USAGE;
    if (cli->json)
        output_json(json_pack("{so ss* ss*}", "message", json_text(reply->message), "task",
                              after != NULL ? after->id : NULL, "state",
                              after != NULL ? task_state_name(after->state) : NULL));
    else if (after != NULL && !task_is_final(after) && !cli_is_working(cli))
        output(STYLE_PLAIN, "%s; `nightshift run` carries on with it\n", reply->message);
    else
        output(STYLE_PLAIN, "%s\n", reply->message);
    return EXIT_OK;
}
