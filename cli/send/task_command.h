/* The verbs that are one command to the board. */
#pragma once

#include "cli.h"

/* `task` and `text` may be NULL. Prints the reply, and returns the exit status. */
int task_command_run(Cli *cli, Command__Verb verb, const char *task, const char *text,
                     GError **error);
