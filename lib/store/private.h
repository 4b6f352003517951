/* How things are laid out in Redis. Private to this folder. */
#pragma once

#include "store/redis.h"
#include "store/store.h"

/* A record is a field of the hash for its type, and holds "FORMAT VERSION " and then protobuf. */
#define STORE_FORMAT 1
#define RECORDS_KEY "nightshift:record:%s"
#define INDEX_KEY "nightshift:index:%s"
#define EVENTS_KEY "nightshift:events"
#define SEQUENCE_KEY "nightshift:sequence"
#define BEATS_KEY "nightshift:beats"

struct Store {
    Redis redis;
    char *author;           /* the Instance that writes through this store, if any */
    guint64 author_version; /* of its record: every commit checks that this has not changed */
    StoreAnnounce announce;
    gpointer announce_data;
};
