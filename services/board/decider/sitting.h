/* One transaction of the board's, with what it remembers from earlier ones. */
#pragma once

#include "config/config.pb-c.h"
#include "store/txn.h"

typedef struct {
    Txn *txn;
    const Config *config;
    Docket *docket; /* a copy; the caller stores it if it has changed */
} Sitting;

/* Lends what is remembered under that mark; a blank one if nothing is. */
const Docket__Mark *sitting_recall(const Sitting *sitting, const char *mark);

/* The same, to be changed. */
Docket__Mark *sitting_note(const Sitting *sitting, const char *mark);

/* Forgets every mark that is not in the set `current`. */
void sitting_forget_others(const Sitting *sitting, GHashTable *current);

/* These lend, and are NULL if the member has moved on since its turn began. */
const Task *sitting_task(const Sitting *sitting, const Item__Member *member);
const Alert *sitting_alert(const Sitting *sitting, const Item__Member *member);
