/* The record of everything, in Redis. Records are read and written through txn.h. */
#pragma once

#include "store/events.h"

#include <glib.h>

typedef struct Store Store;

/* Connects on first use, and again after a failure. While Redis is away: ERROR_UNAVAILABLE. */
Store *store_new(void);
void store_free(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_free)

/* Called with each event once its transaction is durable. */
typedef void (*StoreAnnounce)(gpointer data, const Event *event);
void store_on_commit(Store *store, StoreAnnounce announce, gpointer data);

/* Whether Redis answers at all, if only to say that it is still loading. */
gboolean store_answers(Store *store);

/* The sequence number of the latest event; 0 if there is none. */
gboolean store_last_sequence(Store *store, guint64 *out_sequence, GError **error);

/* Up to `limit` events that follow sequence number `after`, oldest first. */
GPtrArray *store_events(Store *store, guint64 after, guint limit, GError **error);

/* Every event that follows `after`, oldest first. Those before a failure have been handed over. */
typedef void (*StoreVisit)(gpointer data, const Event *event);
gboolean store_each_event(Store *store, guint64 after, StoreVisit visit, gpointer data,
                          GError **error);
