/*
 * The reading and buffering half of a transaction; commit.c writes it.
 *
 * Each record that a transaction touches has one TxnRecord, so a second read returns the same
 * message, with any buffered change. It keeps the version that was read. The commit fails if a
 * record marked `checked` has another version by then. Records that were only listed are not
 * checked.
 */
#include "store/txn.h"

#include "base/clock.h"
#include "base/error.h"
#include "store/private.h"

#include <string.h>

static const char list_script[] = {
#include "list.lua.inc"
};

static guint
record_hash(gconstpointer record)
{
    return g_str_hash(((const TxnRecord *)record)->id);
}

static gboolean
record_equal(gconstpointer a, gconstpointer b)
{
    const TxnRecord *one = a, *other = b;

    return one->type == other->type && g_str_equal(one->id, other->id);
}

static void
record_free(gpointer record)
{
    g_free(((TxnRecord *)record)->id);
    g_free(record);
}

/* Some messages have been renamed since format 1. They are still stored under the old names. */
static const char *
stored_name(PbType type)
{
    static const char *const renamed[][2] = {
        { "RepoState", "Line" },
        { "BranchTips", "Lines" },
        { "CheckRecord", "CheckProof" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(renamed); i++)
        if (g_str_equal(type->name, renamed[i][0]))
            return renamed[i][1];
    return type->name;
}

const char *
records_key(PbType type)
{
    g_autofree char *key = g_strconcat("nightshift:record:", stored_name(type), NULL);

    return g_intern_string(key);
}

Txn *
txn_begin(Store *store)
{
    Txn *txn = g_new0(Txn, 1);

    txn->store = store;
    txn->now = clock_now();
    txn->records = g_hash_table_new_full(record_hash, record_equal, record_free, NULL);
    txn->created = g_hash_table_new(NULL, NULL);
    txn->messages = g_ptr_array_new_with_free_func(pb_free);
    txn->lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    txn->commands = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    txn->events = g_ptr_array_new_with_free_func(pb_free);
    return txn;
}

void
txn_free(Txn *txn)
{
    if (txn == NULL)
        return;
    g_hash_table_unref(txn->records);
    g_hash_table_unref(txn->created);
    g_ptr_array_unref(txn->messages);
    g_ptr_array_unref(txn->lists);
    g_ptr_array_unref(txn->commands);
    g_ptr_array_unref(txn->events);
    g_free(txn->new_author);
    g_clear_error(&txn->error);
    g_free(txn);
}

static TxnRecord *
record_for(Txn *txn, PbType type, const char *id)
{
    TxnRecord *record = g_hash_table_lookup(txn->records, &(TxnRecord){ type, (char *)id });

    if (record == NULL) {
        record = g_new(TxnRecord, 1);
        *record = (TxnRecord){ type, g_strdup(id) };
        g_hash_table_add(txn->records, record);
    }
    return record;
}

static gboolean
is_known(const TxnRecord *record)
{
    return record->read || record->changed;
}

redisReply *
txn_read(Txn *txn, GPtrArray *words)
{
    if (txn->error == NULL)
        return redis_call(&txn->store->redis, words, &txn->error);
    g_ptr_array_unref(words);
    return NULL;
}

static void
load(Txn *txn, TxnRecord *record, const redisReply *stored)
{
    record->read = TRUE;
    if (stored->type != REDIS_REPLY_STRING || txn->error != NULL)
        return;

    char *rest;
    guint64 format = g_ascii_strtoull(stored->str, &rest, 10);

    record->version = g_ascii_strtoull(rest, &rest, 10);
    if (format == STORE_FORMAT && *rest++ == ' ')
        record->message = pb_unpack(record->type, rest, stored->len - (rest - stored->str));
    if (record->message != NULL)
        g_ptr_array_add(txn->messages, record->message);
    else if (format > STORE_FORMAT)
        fail(&txn->error, ERROR_FAILED,
             "the state is in format %" G_GUINT64_FORMAT
             ", from a newer Nightshift; upgrade this one",
             format);
    else
        fail(&txn->error, ERROR_FAILED, "%s '%s' in the store is damaged", record->type->name,
             record->id);
}

gpointer
txn_get_of(Txn *txn, PbType type, const char *id)
{
    TxnRecord *record = record_for(txn, type, id);

    if (!is_known(record)) {
        g_autoptr(redisReply) reply =
            txn_read(txn, redis_words("HGET", records_key(type), id, NULL));

        if (reply != NULL)
            load(txn, record, reply);
    }
    record->checked = TRUE;
    return record->message;
}

/* `words` asks for ids and records in turn. */
static GPtrArray *
read_list(Txn *txn, PbType type, GPtrArray *words)
{
    g_autoptr(redisReply) reply = txn_read(txn, words);
    GPtrArray *list = g_ptr_array_new();

    for (gsize i = 0; reply != NULL && i + 1 < reply->elements; i += 2) {
        TxnRecord *record = record_for(txn, type, reply->element[i]->str);

        if (!is_known(record))
            load(txn, record, reply->element[i + 1]);
        if (record->message != NULL)
            g_ptr_array_add(list, record->message);
    }
    g_ptr_array_add(txn->lists, list);
    return list;
}

GPtrArray *
txn_all_of(Txn *txn, PbType type)
{
    return read_list(txn, type, redis_words("HGETALL", records_key(type), NULL));
}

GPtrArray *
txn_list_of(Txn *txn, PbType type, const char *index, guint offset, guint limit)
{
    GPtrArray *words = redis_words("EVAL", list_script, "2", NULL);

    redis_add(words, INDEX_KEY, index);
    redis_add(words, "%s", records_key(type));
    redis_add(words, "%u", offset);
    redis_add(words, "%d", limit == 0 ? -1 : (int)(offset + limit - 1));
    return read_list(txn, type, words);
}

static guint
read_count(Txn *txn, GPtrArray *words)
{
    g_autoptr(redisReply) reply = txn_read(txn, words);

    return reply != NULL ? (guint)reply->integer : 0;
}

guint
txn_count(Txn *txn, const char *index)
{
    GPtrArray *words = redis_words("ZCARD", NULL);

    redis_add(words, INDEX_KEY, index);
    return read_count(txn, words);
}

static guint
count_created(const Txn *txn, PbType type)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(txn->created, type));
}

guint
txn_count_all(Txn *txn, PbType type)
{
    return read_count(txn, redis_words("HLEN", records_key(type), NULL)) + count_created(txn, type);
}

gpointer
txn_put(Txn *txn, const char *id, gconstpointer message)
{
    PbType type = ((const ProtobufCMessage *)message)->descriptor;
    TxnRecord *record = record_for(txn, type, id);

    if (record->read && record->version == 0 && !record->changed)
        g_hash_table_insert(txn->created, (gpointer)type,
                            GUINT_TO_POINTER(count_created(txn, type) + 1));
    if (record->message != message) {
        record->message = pb_copy(message);
        g_ptr_array_add(txn->messages, record->message);
    }
    record->changed = record->checked = TRUE;
    return record->message;
}

gpointer
txn_edit_of(Txn *txn, PbType type, const char *id)
{
    gconstpointer stored = txn_get_of(txn, type, id);
    pb_autofree ProtobufCMessage *blank = stored == NULL ? pb_new_of(type) : NULL;

    return txn_put(txn, id, stored != NULL ? stored : blank);
}

void
txn_delete_of(Txn *txn, PbType type, const char *id)
{
    TxnRecord *record = record_for(txn, type, id);

    record->message = NULL;
    record->changed = record->checked = TRUE;
}

void
txn_index(Txn *txn, const char *index, const char *id, gint64 score)
{
    GPtrArray *words = redis_words("ZADD", NULL);

    redis_add(words, INDEX_KEY, index);
    redis_add(words, "%" G_GINT64_FORMAT, score);
    redis_add(words, "%s", id);
    txn_queue_write(txn, words);
}

void
txn_unindex(Txn *txn, const char *index, const char *id)
{
    GPtrArray *words = redis_words("ZREM", NULL);

    redis_add(words, INDEX_KEY, index);
    redis_add(words, "%s", id);
    txn_queue_write(txn, words);
}

void
txn_queue_write(Txn *txn, GPtrArray *words)
{
    g_ptr_array_add(txn->commands, words);
}

Event *
txn_emit(Txn *txn, EventKind kind, const char *subject, const char *format, ...)
{
    Event *event = pb_new(event);
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    event->at = txn->now;
    pb_set(&event->by, txn_author(txn));
    pb_set(&event->kind, event_kind_name(kind));
    pb_set(&event->subject, subject);
    pb_set(&event->message, message);
    g_ptr_array_add(txn->events, event);
    return event;
}

gint64
txn_now(const Txn *txn)
{
    return txn->now;
}

void
txn_set_author(Txn *txn, const char *instance)
{
    txn->new_author = g_strdup(instance);
}

const char *
txn_author(const Txn *txn)
{
    return txn->new_author != NULL ? txn->new_author : txn->store->author;
}

gboolean
txn_check(const Txn *txn, GError **error)
{
    if (txn->error != NULL)
        g_propagate_error(error, g_error_copy(txn->error));
    return txn->error == NULL;
}
