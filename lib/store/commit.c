/* Turns a transaction into one call of commit.lua, and tells what became of it. */
#include "base/error.h"
#include "base/list.h"
#include "service.pb-c.h"
#include "store/private.h"

#define MOST_CONFLICTS 100

static const char commit_script[] = {
#include "commit.lua.inc"
};

static void
add_address(GPtrArray *words, PbType type, const char *id)
{
    redis_add(words, "%s", records_key(type));
    redis_add(words, "%s", id);
}

static void
add_check(GPtrArray *checks, PbType type, const char *id, guint64 version)
{
    add_address(checks, type, id);
    redis_add(checks, "%" G_GUINT64_FORMAT, version);
}

static void
add_list(GPtrArray *words, guint length, const GPtrArray *list)
{
    redis_add(words, "%u", length);
    FOR_EACH (GBytes, word, list)
        g_ptr_array_add(words, g_bytes_ref(word));
}

/* The call that commit.lua describes, or NULL if there is nothing to write. */
static GPtrArray *
encode(Txn *txn)
{
    g_autoptr(GPtrArray) checks = redis_words(NULL, NULL);
    g_autoptr(GPtrArray) puts = redis_words(NULL, NULL);

    if (txn->store->author != NULL)
        add_check(checks, PB_TYPE(instance), txn->store->author, txn->store->author_version);
    FOR_EACH_PAIR (key, value, txn->records) {
        const TxnRecord *record = value;

        if (record->read && record->checked)
            add_check(checks, record->type, record->id, record->version);
        if (record->changed && record->message != NULL) {
            add_address(puts, record->type, record->id);
            g_ptr_array_add(puts, pb_pack(record->message));
        } else if (record->changed) {
            txn_queue_write(txn, redis_words("HDEL", records_key(record->type), record->id, NULL));
        }
    }
    if (puts->len + txn->commands->len + txn->events->len == 0)
        return NULL;

    GPtrArray *words = redis_words("EVAL", commit_script, "0", G_STRINGIFY(STORE_FORMAT), NULL);

    add_list(words, checks->len / 3, checks);
    add_list(words, puts->len / 3, puts);
    redis_add(words, "%u", txn->commands->len);
    FOR_EACH (GPtrArray, command, txn->commands)
        add_list(words, command->len, command);
    redis_add(words, "%u", txn->events->len);
    FOR_EACH (Event, event, txn->events)
        g_ptr_array_add(words, pb_pack(event));
    return words;
}

gboolean
txn_commit(Txn *txn, GError **error)
{
    Store *store = txn->store;

    if (!txn_check(txn, error))
        return FALSE;

    GPtrArray *words = encode(txn);

    if (words == NULL)
        return TRUE;

    g_autoptr(redisReply) reply = redis_call(&store->redis, words, error);

    if (reply == NULL)
        return FALSE;

    gint64 outcome = reply->element[0]->integer;

    if (outcome == -1 && store->author != NULL)
        return fail(error, ERROR_FENCED, "the other services have given up on this process");
    if (outcome < 0)
        return fail(error, ERROR_CONFLICT, "the store changed meanwhile");
    if (txn->new_author != NULL) {
        store->author = g_steal_pointer(&txn->new_author);
        store->author_version = reply->element[1]->integer;
    }

    guint64 sequence = outcome - txn->events->len;

    FOR_EACH (Event, event, txn->events) {
        event->sequence = ++sequence;
        if (store->announce != NULL)
            store->announce(store->announce_data, event);
    }
    return TRUE;
}

gboolean
store_transact(Store *store, TxnChange change, gpointer data, GError **error)
{
    for (guint conflicts = 0;; conflicts++) {
        g_autoptr(Txn) txn = txn_begin(store);
        g_autoptr(GError) problem = NULL;

        if (change(txn, data, &problem) && txn_commit(txn, &problem))
            return TRUE;
        if (!txn_check(txn, error)) /* A failed read explains any refusal that followed it. */
            return FALSE;
        if (!error_is(problem, ERROR_CONFLICT) || conflicts == MOST_CONFLICTS) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return FALSE;
        }
    }
}
