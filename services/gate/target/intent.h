/* An intent in the store: the write that cannot be taken back, and the one that ends it. */
#pragma once

#include "target/private.h"

/* Whether its line and its tasks are still as they were tested. */
gboolean intent_stands(Txn *txn, const Target *target, const Intent *intent);

void intent_commit(Txn *txn, const Target *target, const Intent *intent);

/* Lends the one that is stored, or NULL. */
const Intent *intent_open(Txn *txn, const Target *target);

/* Lands its tasks or gives them back. It does nothing unless `intent` is the open one. */
void intent_close(Txn *txn, const Target *target, const Intent *intent, const Published *published);
