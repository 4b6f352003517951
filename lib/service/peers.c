#include "service/peers.h"

#include "base/list.h"
#include "store/instances.h"

typedef struct {
    gint64 beat_at; /* only compared with the one before, since clocks differ and can step */
    guint unchanged_for;
} PeerBeats;

static void
note_beats(Peers *peers, GHashTable *beats)
{
    g_autoptr(GHashTable) before = peers->seen;

    peers->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    FOR_EACH_PAIR (id, at, beats) {
        const PeerBeats *last = before != NULL ? g_hash_table_lookup(before, id) : NULL;
        PeerBeats seen = { .beat_at = *(const gint64 *)at };

        if (last != NULL && last->beat_at == seen.beat_at)
            seen.unchanged_for = last->unchanged_for + 1;
        g_hash_table_insert(peers->seen, g_strdup(id), g_memdup2(&seen, sizeof seen));
    }
}

static const char *
cause_of_loss(const Peers *peers, const Instance *peer)
{
    const PeerBeats *seen = g_hash_table_lookup(peers->seen, peer->id);

    if (instances_has_died(peer))
        return "died";
    return seen != NULL && seen->unchanged_for >= PEERS_MISSED_BEATS ? "stopped beating" : NULL;
}

static gboolean
mark_lost_peers(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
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
    g_autoptr(GHashTable) beats = instances_read_beats(txn);

    instances_beat(txn);
    if (!txn_commit(txn, error))
        return FALSE;
    note_beats(peers, beats);
    return store_transact(store, mark_lost_peers, peers, error);
}
