/*
 * The intent in the store. Storing it commits the gate to a landing; clearing it records the
 * outcome. Each happens in one transaction with the change to its tasks.
 */
#pragma once

#include "target_state.h"

/* Whether its base branch and its tasks are still as they were when tested. */
gboolean intent_is_valid(Txn *txn, const Target *target, const Intent *intent);

void intent_begin(Txn *txn, const Target *target, const Intent *intent);

/* Lends the one that is stored, or NULL. */
const Intent *intent_stored(Txn *txn, const Target *target);

/*
 * Marks its tasks landed or delivered, or returns them to the queue. It does nothing unless
 * `intent` is the stored one.
 */
void intent_finish(Txn *txn, const Target *target, const Intent *intent,
                   const Published *published);
