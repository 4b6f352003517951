/* Events, each once and in order: from the bus, and from the store for any that the bus lost. */
#pragma once

#include "bus/bus.h"
#include "store/store.h"

typedef struct Feed Feed;
typedef void (*FeedHandler)(gpointer data, const Event *event);

/* Starts after sequence number `after`. Free it before `bus`. */
Feed *feed_new(Store *store, Bus *bus, guint64 after, FeedHandler handler, gpointer data);
void feed_free(Feed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Feed, feed_free)

/* Reads what is new from the store. Call it now and then: the bus can lose the latest event too. */
void feed_catch_up(Feed *feed);
