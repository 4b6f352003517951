#include "service/peers.h"

#include "base/list.h"
#include "store/instances.h"

typedef struct {
    guint beats;
    guint still;
} Pulse;

struct Peers {
    GHashTable *pulses; /* instance id → Pulse */
};

Peers *
peers_new(void)
{
    Peers *peers = g_new0(Peers, 1);

    peers->pulses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return peers;
}

void
peers_free(Peers *peers)
{
    g_hash_table_unref(peers->pulses);
    g_free(peers);
}

static void
take_pulses(Peers *peers, GHashTable *beats)
{
    g_autoptr(GHashTable) before = peers->pulses;
    GHashTableIter each;

    peers->pulses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_hash_table_iter_init(&each, beats);
    for (gpointer id, count; g_hash_table_iter_next(&each, &id, &count);) {
        const Pulse *last = g_hash_table_lookup(before, id);
        Pulse pulse = { .beats = GPOINTER_TO_UINT(count) };

        if (last != NULL && last->beats == pulse.beats)
            pulse.still = last->still + 1;
        g_hash_table_insert(peers->pulses, g_strdup(id), g_memdup2(&pulse, sizeof pulse));
    }
}

static const char *
cause_of_loss(const Peers *peers, const Instance *peer)
{
    const Pulse *pulse = g_hash_table_lookup(peers->pulses, peer->id);

    if (instances_has_died(peer))
        return "died";
    return pulse != NULL && pulse->still >= PEERS_STILL_BEATS ? "stopped beating" : NULL;
}

static gboolean
give_up_on_the_lost(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const Peers *peers = data;
    const GPtrArray *instances = txn_all(txn, instance);

    FOR_EACH (Instance, peer, instances) {
        const char *why = peer->lost ? NULL : cause_of_loss(peers, peer);

        if (why != NULL)
            instances_give_up(txn, peer, why);
    }
    return TRUE;
}

gboolean
peers_beat(Peers *peers, Store *store, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(store);
    g_autoptr(GHashTable) beats = instances_count_beats(txn);

    instances_beat(txn);
    if (!txn_commit(txn, error))
        return FALSE;
    take_pulses(peers, beats);
    return store_transact(store, give_up_on_the_lost, peers, error);
}
