/* What the decider's functions share: the transaction, the config and the stored Docket. */
#pragma once

#include "config/config.pb-c.h"
#include "store/txn.h"

typedef struct {
    Txn *txn;
    const Config *config;
    Docket *docket; /* a copy; the caller stores it if it has changed */
} DeciderContext;

/* Lends what is remembered under that mark; a blank one if nothing is. */
const Docket__Mark *context_get_mark(const DeciderContext *context, const char *mark);

/* The same, to be changed. */
Docket__Mark *context_edit_mark(const DeciderContext *context, const char *mark);

/* Forgets every mark that is not in the set `current`. */
void context_prune_marks(const DeciderContext *context, GHashTable *current);

/* These lend, and are NULL if the member has moved on since its turn began. */
const Task *context_task(const DeciderContext *context, const Item__Member *member);
const Alert *context_alert(const DeciderContext *context, const Item__Member *member);
