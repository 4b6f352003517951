#include "errands.h"

#include "base/clock.h"
#include "base/text.h"
#include "chains.h"
#include "faults.h"
#include "lander.h"
#include "news.h"
#include "queueing.h"

typedef struct {
    Keeper *keeper;
    guint run;
    CheckRequest *request;
    GPtrArray *ids; /* of the tasks whose changes it is about */
    char *base;     /* which those were to be merged onto */
    gboolean is_of_target, as_written;
    const char *purpose;
    char *object;
    gint64 started_at;
    Job *job;
    Queueing queueing;
} Errand;

void
errands_free_one(gpointer data)
{
    Errand *errand = data;

    g_clear_pointer(&errand->job, job_cancel);
    pb_free(errand->request);
    g_ptr_array_unref(errand->ids);
    g_free(errand->base);
    g_free(errand->object);
    g_free(errand->queueing.resource);
    g_free(errand);
}

void
errands_add(Keeper *keeper, const SearchRun *run)
{
    if (run->check >= keeper->repo->n_checks) {
        lander_ask_ci(keeper, run->id);
        return;
    }

    Errand *errand = g_new0(Errand, 1);

    errand->keeper = keeper;
    errand->run = run->id;
    errand->request = pb_new(check_request);
    errand->request->check = pb_copy(keeper->repo->checks[run->check]);
    for (guint i = 0; run->only != NULL && i < run->only->len; i++)
        pb_append(errand->request, only, g_strdup(run->only->pdata[i]));
    /* Nobody is blamed by a first batch alone, so green work is spared the cost of watching. */
    errand->request->watch_changed = !search_reads_changed(keeper->search, run->check) &&
                                     !g_str_equal(run->purpose, SEARCH_BATCH);
    errand->request->sabotage = run->sabotage;
    errand->is_of_target = run->tree.len == 0;
    errand->ids = tree_ids(errand->is_of_target ? run->about : run->tree);
    errand->base = g_strdup(keeper->base);
    errand->as_written = run->as_written;
    errand->purpose = run->purpose;
    g_ptr_array_add(keeper->errands, errand);
}

Job *
errands_start_check(Keeper *keeper, CheckOrder order, JobDone done, JobProgress progress,
                    gpointer data)
{
    order.config = keeper->config;
    order.repo = keeper->name;
    order.url = keeper->url;
    order.target = keeper->base;
    return jobs_start(service_jobs(keeper->service), &check_job, &order, done, progress, data);
}

static void
report(const Errand *errand, const CheckResult *result)
{
    GateRun run = GATE_RUN__INIT;

    run.tasks = (char **)errand->ids->pdata;
    run.n_tasks = errand->is_of_target ? 0 : errand->ids->len;
    run.tree = errand->object;
    run.started_at = errand->started_at;
    run.purpose = (char *)errand->purpose;
    news_of_run(errand->keeper, run, result);
    search_record(errand->keeper->search, errand->run, result, errand->object);
}

static void
suffer(const Errand *errand, const GError *error)
{
    Keeper *keeper = errand->keeper;

    faults_suffer(keeper, error, errand->is_of_target ? NULL : errand->ids);
    if (errand->is_of_target && faults_persist(keeper)) {
        pb_autofree CheckResult *result =
            check_job_not_run(errand->request->check->name, error->message, "");

        search_record(keeper->search, errand->run, result, errand->object);
    }
    search_abandon(keeper->search, errand->run);
}

static void
on_checked(gpointer data, gconstpointer result, const GError *error)
{
    Errand *errand = data;
    Keeper *keeper = errand->keeper;

    errand->job = NULL;
    if (error != NULL) {
        suffer(errand, error);
    } else {
        faults_clear(keeper);
        report(errand, result);
    }
    g_ptr_array_remove(keeper->errands, errand);
    service_wake(keeper->service);
}

static void
on_wait(gpointer data, gconstpointer progress)
{
    Errand *errand = data;

    queueing_note(&errand->queueing, progress);
    service_wake(errand->keeper->service);
}

gint64
errands_time_waited(const Keeper *keeper)
{
    gint64 longest = 0;

    FOR_EACH (Errand, errand, keeper->errands)
        longest = MAX(longest, queueing_time(&errand->queueing, errand->started_at));
    return longest;
}

static void
list_changed(CheckRequest *request, const Chain *chain, guint count)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < count; i++)
        for (gsize j = 0; j < chain->links[i]->n_changed; j++)
            if (g_hash_table_add(seen, chain->links[i]->changed[j]))
                pb_append(request, changed, g_strdup(chain->links[i]->changed[j]));
}

/* Returns FALSE if its commit cannot be had. */
static gboolean
try_start(Errand *errand)
{
    Keeper *keeper = errand->keeper;
    const guint count = errand->ids->len;
    gboolean failed = !g_str_equal(errand->base, keeper->base);
    const Chain *chain = count > 0 && !failed ? chains_get(keeper, errand->ids, &failed) : NULL;
    CheckOrder order = CHECK_ORDER__INIT;
    const char *object = order.commit = keeper->base;

    if (failed || (count > 0 && chain == NULL))
        return !failed;
    if (chain != NULL && !errand->is_of_target) {
        const Link *last = chain->links[count - 1];

        order.commit = errand->as_written ? last->attempt : last->commit;
        object = errand->as_written ? last->attempt : last->tree;
    }
    if (chain != NULL && !errand->request->sabotage)
        list_changed(errand->request, chain, count);
    if (count == 1)
        order.task = errand->ids->pdata[0];
    order.request = errand->request;
    order.purpose = (char *)errand->purpose;
    errand->object = g_strdup(object);
    errand->started_at = clock_now();
    errand->job = errands_start_check(keeper, order, on_checked, on_wait, errand);
    return TRUE;
}

void
errands_step(Keeper *keeper)
{
    for (guint i = 0; i < keeper->errands->len;) {
        Errand *errand = keeper->errands->pdata[i];

        if (search_awaits(keeper->search, errand->run) &&
            (errand->job != NULL || try_start(errand))) {
            i++;
            continue;
        }
        search_abandon(keeper->search, errand->run);
        g_ptr_array_remove_index(keeper->errands, i);
        service_wake(keeper->service);
    }
}

void
errands_describe(const Keeper *keeper, GPtrArray *doing, GPtrArray *tasks)
{
    FOR_EACH (Errand, errand, keeper->errands) {
        const guint count = errand->is_of_target ? 0 : errand->ids->len;
        g_autofree char *tree = count == 0   ? g_strdup("the target")
                                : count == 1 ? g_strdup(errand->ids->pdata[0])
                                             : g_strdup_printf("%u tasks", count);

        g_ptr_array_add(doing,
                        g_strdup_printf("%s %s on %s (%s)",
                                        errand->request->n_only ? "rerunning" : "running",
                                        errand->request->check->name, tree, errand->purpose));
        queueing_describe(&errand->queueing, doing);
        FOR_EACH (char, id, errand->ids)
            if (!names_have(tasks, id))
                g_ptr_array_add(tasks, id);
    }
}
