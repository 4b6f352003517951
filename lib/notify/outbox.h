/*
 * The durable outbox. Events that the user must hear of become one Notification for each channel,
 * in the write that moves the cursor past them, and stay until they are delivered.
 */
#pragma once

#include "config/config.pb-c.h"
#include "notify.pb-c.h"
#include "store/txn.h"

/* The rule of the notification that `event` calls for, or NULL. Pure. */
const char *outbox_rule_for(const Event *event);

/* A copy of `news` for each channel. Its id is made from the one in `news`. */
GPtrArray *outbox_address(const Config *config, const Notification *news);

/* Reads on from the cursor, for one page. `*out_more` says whether there is another. */
gboolean outbox_collect(Txn *txn, Store *store, const Config *config, gboolean *out_more,
                        GError **error);

/* Every Notification that has not been delivered, oldest first. Lent by `txn`. */
GPtrArray *outbox_undelivered(Txn *txn);

/* Whether all news so far has been delivered, or has failed three times. */
gboolean outbox_has_tried(Store *store);
