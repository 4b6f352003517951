#include "store/instances.h"

#include "base/site.h"
#include "store/private.h"

#include <errno.h>
#include <signal.h>

void
instances_join(Txn *txn, const Instance *instance)
{
    txn_set_author(txn, instance->id);
    txn_put(txn, instance->id, instance);
    instances_beat(txn);
    txn_emit(txn, EVENT_SERVICE_START, instance->name, "started with pid %d", instance->pid);
}

void
instances_beat(Txn *txn)
{
    GPtrArray *words = redis_words("HSET", BEATS_KEY, txn_author(txn), NULL);

    redis_add(words, "%" G_GINT64_FORMAT, txn_now(txn));
    txn_queue_write(txn, words);
}

GHashTable *
instances_read_beats(Txn *txn)
{
    g_autoptr(redisReply) reply = txn_read(txn, redis_words("HGETALL", BEATS_KEY, NULL));
    GHashTable *beats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    for (gsize i = 0; reply != NULL && i + 1 < reply->elements; i += 2) {
        const gint64 at = g_ascii_strtoll(reply->element[i + 1]->str, NULL, 10);

        g_hash_table_insert(beats, g_strdup(reply->element[i]->str), g_memdup2(&at, sizeof at));
    }
    return beats;
}

void
instances_give_up(Txn *txn, Instance *instance, const char *why)
{
    instance->lost = TRUE;
    pb_set(&instance->lost_because, why);
    txn_put(txn, instance->id, instance);
    txn_emit(txn, EVENT_SERVICE_LOST, instance->id, "%s (pid %d) %s", instance->name, instance->pid,
             why);
}

void
instances_remove(Txn *txn, const char *id)
{
    txn_delete(txn, instance, id);
    txn_queue_write(txn, redis_words("HDEL", BEATS_KEY, id, NULL));
}

gboolean
instances_has_died(const Instance *instance)
{
    return g_str_equal(instance->pid_space, site_pid_space()) && kill(instance->pid, 0) != 0 &&
           errno == ESRCH;
}

void
lease_take(Txn *txn, Lease **lease)
{
    static guint taken;

    pb_clear(lease);
    *lease = pb_new(lease);
    pb_set(&(*lease)->holder, txn_author(txn));
    pb_setf(&(*lease)->token, "%s-%u", txn_author(txn), ++taken);
}

gboolean
lease_is_mine(const Txn *txn, const Lease *lease)
{
    return lease != NULL && g_strcmp0(lease->holder, txn_author(txn)) == 0;
}

gboolean
lease_is_free(Txn *txn, const Lease *lease)
{
    const Instance *holder = lease != NULL ? txn_get(txn, instance, lease->holder) : NULL;

    return holder == NULL || holder->lost;
}
