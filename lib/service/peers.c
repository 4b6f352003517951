#include "service/peers.h"

#include "base/error.h"
#include "base/list.h"
#include "store/instances.h"

#include <errno.h>
#include <signal.h>

typedef struct {
    guint beats;
    guint still;
} Pulse;

struct Peers {
    GHashTable *pulses; /* instance id → Pulse */
    char *pid_space;
    const char *self;
};

Peers *
peers_new(void)
{
    Peers *peers = g_new0(Peers, 1);
    g_autofree char *namespace = g_file_read_link("/proc/self/ns/pid", NULL);
    g_autofree char *boot = NULL;

    peers->pulses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (namespace != NULL && g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, 0, 0))
        peers->pid_space = g_strconcat(g_strstrip(boot), " ", namespace, NULL);
    else
        peers->pid_space = g_uuid_string_random();
    return peers;
}

void
peers_free(Peers *peers)
{
    g_hash_table_unref(peers->pulses);
    g_free(peers->pid_space);
    g_free(peers);
}

const char *
peers_pid_space(const Peers *peers)
{
    return peers->pid_space;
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

    if (g_str_equal(peer->pid_space, peers->pid_space) && kill(peer->pid, 0) != 0 && errno == ESRCH)
        return "died";
    return pulse != NULL && pulse->still >= PEERS_STILL_BEATS ? "stopped beating" : NULL;
}

static gboolean
give_up_on_the_lost(Txn *txn, gpointer data, GError **error)
{
    const Peers *peers = data;
    const GPtrArray *instances = txn_all(txn, instance);
    const Instance *self = txn_get(txn, instance, peers->self);

    if (self == NULL || self->lost)
        return fail(error, ERROR_FENCED, "the other services have given up on this process");
    FOR_EACH (Instance, peer, instances) {
        const char *why = peer->lost ? NULL : cause_of_loss(peers, peer);

        if (why != NULL)
            instances_give_up(txn, peer, why);
    }
    return TRUE;
}

gboolean
peers_beat(Peers *peers, Store *store, const char *self, GError **error)
{
    g_autoptr(GHashTable) beats = store_beat(store, self, error);

    if (beats == NULL)
        return FALSE;
    take_pulses(peers, beats);
    peers->self = self;
    return store_transact(store, give_up_on_the_lost, peers, error);
}
