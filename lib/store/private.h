/* How things are laid out in Redis. Private to this folder. */
#pragma once

#include "store/redis.h"
#include "store/txn.h"

/* A record is a field of the hash for its type, and has "FORMAT VERSION " and then protobuf. */
#define STORE_FORMAT 1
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

typedef struct {
    PbType type;
    char *id;
    gpointer message; /* NULL if absent or deleted */
    guint64 version;  /* as read; 0 if absent */
    gboolean read, checked, changed;
} TxnRecord;

struct Txn {
    Store *store;
    gint64 now;
    GHashTable *records; /* a set of Record */
    GHashTable *created; /* PbType → how many */
    GPtrArray *messages; /* all that were ever lent, replaced ones too */
    GPtrArray *lists;
    GPtrArray *commands; /* of words */
    GPtrArray *events;
    char *new_author;
    GError *error; /* the first read that failed */
};

/* A command that reads, now; and one that writes, at the commit. The second takes `words`. */
redisReply *txn_read(Txn *txn, GPtrArray *words);
void txn_queue_write(Txn *txn, GPtrArray *words);

/* The Instance that this transaction puts is the author of all later ones. */
void txn_set_author(Txn *txn, const char *instance);

/* Lends the key of the Redis hash that has the records of this type. */
const char *records_key(PbType type);
