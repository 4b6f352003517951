/* The task that takes finished work out again. It reads git, and so blocks. */
#pragma once

#include "task/task.h"

/* Lends the stored task with that id, or NULL. */
typedef const Task *(*TaskLookup)(gpointer data, const char *id);

/* ERROR_INVALID if git shows no such landed or delivered task, or it is already reverted. */
Brief *revert_brief(const Config *config, const char *task, TaskLookup lookup, gpointer data,
                    GError **error);
