/* Finds the task that each brief stands for, so that no brief is mistaken for another's task. */
#pragma once

#include "command.pb-c.h"
#include "store/txn.h"

/*
 * Gives each Brief the id of its own task, or else one that is free, and rewrites `after` and
 * `follows` to match. Fills in the command's `in_history`.
 */
gboolean identity_resolve(Txn *txn, const Config *config, const GPtrArray *briefs, Command *command,
                          GError **error);

/* The brief's file with links resolved; NULL if it has none, or the file is gone. */
char *identity_real_file(const Brief *brief);
