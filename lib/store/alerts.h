/* Open alerts. Each makes one event when it opens and one when it clears, whoever repeats it. */
#pragma once

#include "alert.pb-c.h"
#include "store/txn.h"

/* Lends the alert, whether it is new or was open already; an open one keeps its first message. */
Alert *alerts_open(Txn *txn, Alert__Kind kind, const char *rule, const char *subject,
                   const char *format, ...) G_GNUC_PRINTF(5, 6);

void alerts_clear(Txn *txn, const char *rule, const char *subject);

/* The id under which an alert is stored. */
char *alerts_id(const char *rule, const char *subject);
