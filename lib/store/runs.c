#include "store/runs.h"

#include "store/instances.h"

#define CLAIMED "runs.claimed"

static const char *
queue_of(Run__Role role)
{
    g_autofree char *index = g_strconcat("runs.", pb_enum_name(run__role, role), NULL);

    return g_intern_string(index);
}

static void
unindex(Txn *txn, const Run *run)
{
    txn_unindex(txn, run->lease != NULL ? CLAIMED : queue_of(run->role), run->id);
    if (run->lease != NULL)
        txn_delete(txn, activity, run->id);
}

Run *
runs_queue(Txn *txn, const Run *run)
{
    Run *queued = txn_put(txn, run->id, run);

    if (queued->lease != NULL)
        unindex(txn, queued);
    pb_clear(&queued->lease);
    queued->queued_at = txn_now(txn);
    txn_index(txn, queue_of(queued->role), queued->id, (gint64)queued->order);
    return queued;
}

void
runs_claim(Txn *txn, Run *run, const char *agent)
{
    unindex(txn, run);
    lease_take(txn, &run->lease);
    pb_set(&run->agent, agent);
    run->started_at = txn_now(txn);
    txn_put(txn, run->id, run);
    txn_index(txn, CLAIMED, run->id, run->started_at);
}

void
runs_finish(Txn *txn, Run *run)
{
    unindex(txn, run);
    run->done = TRUE;
    txn_put(txn, run->id, run);
}

void
runs_remove(Txn *txn, const char *id)
{
    const Run *run = txn_get(txn, run, id);

    if (run == NULL)
        return;
    unindex(txn, run);
    txn_delete(txn, run, id);
}

GPtrArray *
runs_queued(Txn *txn, Run__Role role, guint offset, guint limit)
{
    return txn_list(txn, run, queue_of(role), offset, limit);
}

guint
runs_count_queued(Txn *txn, Run__Role role)
{
    return txn_count(txn, queue_of(role));
}

GPtrArray *
runs_claimed(Txn *txn)
{
    return txn_list(txn, run, CLAIMED, 0, 0);
}
