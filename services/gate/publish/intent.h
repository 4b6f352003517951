/* An intent in the store: the write that cannot be taken back, and the one that ends it. */
#pragma once

#include "target_state.h"

/* Whether its line and its tasks are still as they were tested. */
gboolean intent_is_valid(Txn *txn, const Target *target, const Intent *intent);

void intent_begin(Txn *txn, const Target *target, const Intent *intent);

/* Lends the one that is stored, or NULL. */
const Intent *intent_stored(Txn *txn, const Target *target);

/* Lands its tasks or gives them back. It does nothing unless `intent` is the open one. */
void intent_finish(Txn *txn, const Target *target, const Intent *intent,
                   const Published *published);
