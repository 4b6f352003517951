#include "chains.h"

#include "faults.h"
#include "merge/chain.h"
#include "news.h"

#define MOST_CHAINS 32

typedef struct {
    Keeper *keeper;
    GPtrArray *ids;
    Job *job; /* NULL once it has ended without a whole chain */
} Merge;

void
chains_free_merge(gpointer data)
{
    Merge *merge = data;

    g_clear_pointer(&merge->job, job_cancel);
    g_ptr_array_unref(merge->ids);
    g_free(merge);
}

static gboolean
starts_with(const Chain *chain, const GPtrArray *ids)
{
    for (guint i = 0; i < ids->len; i++)
        if (i >= chain->n_links || !g_str_equal(chain->links[i]->task, ids->pdata[i]))
            return FALSE;
    return TRUE;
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
refusal_of(const Chain *chain, const char *id)
{
    for (gsize i = 0; i < chain->n_rejections; i++)
        if (g_str_equal(chain->rejections[i]->task, id))
            return chain->rejections[i];
    return NULL;
}

static void
deal_with_missing_links(Keeper *keeper, const Chain *chain, const GPtrArray *ids)
{
    gboolean any_refused = FALSE;

    FOR_EACH (char, id, ids) {
        const TaskUpdate *refusal = refusal_of(chain, id);

        if (has_link(chain, id) ||
            (refusal != NULL && search_stack(keeper->search, id, refusal->stacked_on)))
            continue;
        search_postpone(keeper->search, id);
        any_refused |= refusal != NULL;
    }
    if (any_refused)
        news_of_refusals(keeper, chain);
}

static void
on_merged(gpointer data, gconstpointer result, const GError *error)
{
    Merge *merge = data;
    Keeper *keeper = merge->keeper;
    const Chain *chain = result;

    merge->job = NULL;
    service_wake(keeper->service);
    if (error != NULL) {
        faults_suffer(keeper, error, merge->ids);
        return;
    }
    if (keeper->chains->len >= MOST_CHAINS)
        g_ptr_array_remove_index(keeper->chains, 0);
    g_ptr_array_add(keeper->chains, pb_copy(chain));
    if (starts_with(chain, merge->ids))
        g_ptr_array_remove(keeper->merges, merge);
    else
        deal_with_missing_links(keeper, chain, merge->ids);
}

static gboolean
start_merge(Keeper *keeper, const GPtrArray *ids)
{
    g_autoptr(GPtrArray) tasks = g_ptr_array_new();
    ChainRequest request = CHAIN_REQUEST__INIT;

    FOR_EACH (char, id, ids)
        g_ptr_array_add(tasks, g_hash_table_lookup(keeper->tasks, id));
    if (g_ptr_array_find(tasks, NULL, NULL))
        return FALSE;

    Merge *merge = g_new0(Merge, 1);

    request.config = (Config *)service_config(keeper->service);
    request.repo = keeper->repo;
    request.onto = keeper->base;
    request.tasks = (Task **)tasks->pdata;
    request.n_tasks = tasks->len;
    merge->keeper = keeper;
    merge->ids = g_ptr_array_ref((GPtrArray *)ids);
    merge->job =
        jobs_start(service_jobs(keeper->service), &chain_job, &request, on_merged, NULL, merge);
    g_ptr_array_add(keeper->merges, merge);
    return TRUE;
}

static gboolean
are_same(const GPtrArray *a, const GPtrArray *b)
{
    for (guint i = 0; i < MIN(a->len, b->len); i++)
        if (!g_str_equal(a->pdata[i], b->pdata[i]))
            return FALSE;
    return a->len == b->len;
}

const Chain *
chains_get(Keeper *keeper, const GPtrArray *ids, gboolean *out_failed)
{
    *out_failed = FALSE;
    FOR_EACH (Chain, chain, keeper->chains)
        if (starts_with(chain, ids))
            return chain;
    FOR_EACH (Merge, merge, keeper->merges) {
        if (!are_same(merge->ids, ids))
            continue;
        *out_failed = merge->job == NULL;
        if (*out_failed)
            g_ptr_array_remove(keeper->merges, merge);
        return NULL;
    }
    *out_failed = !start_merge(keeper, ids);
    return NULL;
}

void
chains_forget(Keeper *keeper, const char *id)
{
    for (guint i = keeper->chains->len; i-- > 0;)
        if (has_link(keeper->chains->pdata[i], id))
            g_ptr_array_remove_index(keeper->chains, i);
    for (guint i = keeper->merges->len; i-- > 0;) {
        const Merge *merge = keeper->merges->pdata[i];

        if (names_have(merge->ids, id))
            g_ptr_array_remove_index(keeper->merges, i);
    }
}
