/*
 * Something that keeps one activity of the gate from going on: why, what waiting tasks are told,
 * whether the user is alerted, and when to try again. A zeroed Trouble means that all is well.
 */
#pragma once

#include "base/backoff.h"
#include "store/txn.h"
#include "task.pb-c.h"

typedef struct {
    char *reason;      /* NULL when there is no trouble */
    Wait wait;         /* the hold for the affected tasks, or WAIT__NOTHING if they get none */
    gboolean alarming; /* whether it deserves an alert; the owner sets this after trouble_set() */
    Backoff retry;     /* its `count` is the number of failures in a row */
} Trouble;

/*
 * Records one more failure, and puts off the next try: by `first_ms` at first, then by twice as
 * long each time, up to `longest_ms`. Copies `reason`; NULL keeps the previous one.
 */
void trouble_set(Trouble *trouble, Wait wait, const char *reason, gint64 first_ms,
                 gint64 longest_ms);

void trouble_clear(Trouble *trouble);

/*
 * Opens the alert if the trouble is alarming, and clears it otherwise. The alert's message is
 * `prefix` followed by the reason.
 */
void trouble_write_alert(const Trouble *trouble, Txn *txn, const char *rule, const char *subject,
                         const char *prefix);
