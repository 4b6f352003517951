/* The list of what fails on the target. It is for people to read, and excuses nothing. */
#pragma once

#include "state.h"

/*
 * Lists the failures in `result`. Debt and time bombs of that check which it does not show are
 * dropped; flakes, which pass most of the time, are dropped by age.
 */
void known_red_write(Txn *txn, const char *repo, KnownRed__Kind kind, const CheckResult *result);

void known_red_recall_flakes(RepoGate *gate, Txn *txn);

/* A TxnChange for a RepoGate: finds each entry's fix task, and drops entries that are obsolete. */
gboolean known_red_tidy(Txn *txn, gpointer data, GError **error);
