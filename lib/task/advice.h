/* What the user can do about a task. Pure. */
#pragma once

#include "task/task.h"

/* The shell command that settles a task in needs_you; NULL for any other. */
char *advice_command(const Task *task);

/* What else the user can do, where an approval would settle a task in needs_you; or NULL. */
char *advice_choices(const Task *task);

/* `id` as a word of a shell command, quoted only if it must be. */
char *advice_quote(const char *id);
