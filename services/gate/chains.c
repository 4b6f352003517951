#include "chains.h"

#include "faults.h"
#include "journal.h"
#include "merge/chain.h"

#define MOST_CHAINS 32

typedef struct {
    RepoGate *gate;
    GPtrArray *ids;
    char *key;
    Job *job;     /* while the merge runs */
    Chain *chain; /* once it has ended, unless it met a fault */
} CachedChain;

void
chains_free_one(gpointer data)
{
    CachedChain *cached = data;

    g_clear_pointer(&cached->job, job_cancel);
    g_ptr_array_unref(cached->ids);
    g_free(cached->key);
    pb_free(cached->chain);
    g_free(cached);
}

/*
 * Names the base and the tasks as they are now. A new base, or a task that has left or entered
 * anew, gives another key, so a chain that is out of date is never found. A prefix has a prefix for
 * its key.
 */
static char *
key_of(const RepoGate *gate, const GPtrArray *ids)
{
    GString *key = g_string_new(gate->queue.base);

    FOR_EACH (char, id, ids)
        g_string_append_printf(key, " %u,",
                               GPOINTER_TO_UINT(g_hash_table_lookup(gate->queue.tickets, id)));
    return g_string_free(key, FALSE);
}

static gboolean
is_current(const CachedChain *cached)
{
    g_autofree char *key = key_of(cached->gate, cached->ids);

    return g_str_equal(key, cached->key);
}

static gboolean
has_link(const Chain *chain, const char *id)
{
    for (gsize i = 0; i < chain->n_links; i++)
        if (g_str_equal(chain->links[i]->task, id))
            return TRUE;
    return FALSE;
}

static const TaskUpdate *
rejection_of(const Chain *chain, const char *id)
{
    for (gsize i = 0; i < chain->n_rejections; i++)
        if (g_str_equal(chain->rejections[i]->task, id))
            return chain->rejections[i];
    return NULL;
}

/* A task is missing from a chain if it was refused, or if it conflicts with one ahead of it. */
static void
deal_with_missing_links(RepoGate *gate, const Chain *chain, const GPtrArray *ids)
{
    gboolean any_rejected = FALSE;

    FOR_EACH (char, id, ids) {
        const TaskUpdate *rejection = rejection_of(chain, id);

        if (has_link(chain, id) ||
            (rejection != NULL && search_stack(gate->search, id, rejection->stacked_on)))
            continue;
        search_postpone(gate->search, id);
        any_rejected |= rejection != NULL;
    }
    if (any_rejected)
        journal_add_rejections(gate, chain);
}

static void
on_merged(gpointer data, gconstpointer result, const GError *error)
{
    CachedChain *cached = data;
    RepoGate *gate = cached->gate;

    cached->job = NULL;
    service_wake(gate->service);
    if (!is_current(cached)) {
        g_ptr_array_remove(gate->chains, cached);
    } else if (error != NULL) {
        faults_add(gate, error, cached->ids);
    } else {
        cached->chain = pb_copy(result);
        deal_with_missing_links(gate, cached->chain, cached->ids);
    }
}

/* Returns FALSE if one of the tasks has left the queue. */
static gboolean
start_merge(RepoGate *gate, const GPtrArray *ids)
{
    g_autoptr(GPtrArray) tasks = g_ptr_array_new();
    ChainRequest request = CHAIN_REQUEST__INIT;

    FOR_EACH (char, id, ids)
        g_ptr_array_add(tasks, g_hash_table_lookup(gate->queue.tasks, id));
    if (g_ptr_array_find(tasks, NULL, NULL))
        return FALSE;

    CachedChain *cached = g_new(CachedChain, 1);

    request.config = (Config *)service_config(gate->service);
    request.repo = gate->repo;
    request.onto = gate->queue.base;
    request.tasks = (Task **)tasks->pdata;
    request.n_tasks = tasks->len;
    *cached = (CachedChain){ gate, g_ptr_array_ref((GPtrArray *)ids), key_of(gate, ids) };
    cached->job =
        jobs_start(service_jobs(gate->service), &chain_job, &request, on_merged, NULL, cached);
    for (guint i = 0; i < gate->chains->len && gate->chains->len >= MOST_CHAINS; i++)
        if (((CachedChain *)gate->chains->pdata[i])->job == NULL)
            g_ptr_array_remove_index(gate->chains, i--);
    g_ptr_array_add(gate->chains, cached);
    return TRUE;
}

static gboolean
starts_with(const Chain *chain, const GPtrArray *ids)
{
    for (guint i = 0; i < ids->len; i++)
        if (i >= chain->n_links || !g_str_equal(chain->links[i]->task, ids->pdata[i]))
            return FALSE;
    return TRUE;
}

const Chain *
chains_get(RepoGate *gate, const GPtrArray *ids, gboolean *out_failed)
{
    g_autofree char *key = key_of(gate, ids);
    CachedChain *same = NULL;

    *out_failed = FALSE;
    FOR_EACH (CachedChain, cached, gate->chains) {
        if (cached->chain != NULL && g_str_has_prefix(cached->key, key) &&
            starts_with(cached->chain, ids))
            return cached->chain;
        if (g_str_equal(cached->key, key))
            same = cached;
    }
    *out_failed = same != NULL ? same->job == NULL : !start_merge(gate, ids);
    if (same != NULL && *out_failed)
        g_ptr_array_remove(gate->chains, same);
    return NULL;
}
