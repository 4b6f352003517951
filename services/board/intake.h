/* What comes in: briefs, and the config. Errors are ERROR_INVALID, in words for the user. */
#pragma once

#include "command.pb-c.h"
#include "store/txn.h"

gboolean intake_configure(Txn *txn, const Config *offered, GError **error);

/* Adds all of the command's briefs or none, and says in `reply` what became of each. */
gboolean intake_add(Txn *txn, const Config *config, const Command *command, Reply *reply,
                    GError **error);

/* Makes the gate sync the repository again before any lane starts work on it. */
void intake_mark_stale(Txn *txn, const char *repo);
