#include "executions.h"

#include "base/clock.h"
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
} Execution;

void
executions_free_one(gpointer data)
{
    Execution *execution = data;

    g_clear_pointer(&execution->job, job_cancel);
    pb_free(execution->request);
    g_ptr_array_unref(execution->ids);
    g_free(execution->base);
    g_free(execution->object);
    g_free(execution->queueing.resource);
    g_free(execution);
}

void
executions_add(Keeper *keeper, const SearchRun *run)
{
    if (run->check >= keeper->repo->n_checks) {
        lander_ask_ci(keeper, run->id);
        return;
    }

    Execution *execution = g_new0(Execution, 1);

    execution->keeper = keeper;
    execution->run = run->id;
    execution->request = pb_new(check_request);
    execution->request->check = pb_copy(keeper->repo->checks[run->check]);
    for (guint i = 0; run->only != NULL && i < run->only->len; i++)
        pb_append(execution->request, only, g_strdup(run->only->pdata[i]));
    /* Nobody is blamed by a first batch alone, so green work is spared the cost of watching. */
    execution->request->watch_changed = !search_reads_changed(keeper->search, run->check) &&
                                        !g_str_equal(run->purpose, SEARCH_BATCH);
    execution->request->canary = run->sabotage;
    execution->is_of_target = run->tree.len == 0;
    execution->ids = tree_ids(execution->is_of_target ? run->about : run->tree);
    execution->base = g_strdup(keeper->base);
    execution->as_written = run->as_written;
    execution->purpose = run->purpose;
    g_ptr_array_add(keeper->executions, execution);
}

Job *
executions_start_check(Keeper *keeper, CheckOrder order, JobDone done, JobProgress progress,
                       gpointer data)
{
    order.config = keeper->config;
    order.repo = keeper->name;
    order.url = keeper->url;
    order.target = keeper->base;
    return jobs_start(service_jobs(keeper->service), &check_job, &order, done, progress, data);
}

static void
report(const Execution *execution, const CheckResult *result)
{
    GateRun run = GATE_RUN__INIT;

    run.tasks = (char **)execution->ids->pdata;
    run.n_tasks = execution->is_of_target ? 0 : execution->ids->len;
    run.tree = execution->object;
    run.started_at = execution->started_at;
    run.purpose = (char *)execution->purpose;
    news_of_run(execution->keeper, run, result);
    search_record(execution->keeper->search, execution->run, result, execution->object);
}

static void
suffer(const Execution *execution, const GError *error)
{
    Keeper *keeper = execution->keeper;

    faults_suffer(keeper, error, execution->is_of_target ? NULL : execution->ids);
    if (execution->is_of_target && faults_persist(keeper)) {
        pb_autofree CheckResult *result =
            check_job_not_run(execution->request->check->name, error->message, "");

        search_record(keeper->search, execution->run, result, execution->object);
    }
    search_abandon(keeper->search, execution->run);
}

static void
on_checked(gpointer data, gconstpointer result, const GError *error)
{
    Execution *execution = data;
    Keeper *keeper = execution->keeper;

    execution->job = NULL;
    if (error != NULL) {
        suffer(execution, error);
    } else {
        faults_clear(keeper);
        report(execution, result);
    }
    g_ptr_array_remove(keeper->executions, execution);
    service_wake(keeper->service);
}

static void
on_wait(gpointer data, gconstpointer progress)
{
    Execution *execution = data;

    queueing_note(&execution->queueing, progress);
    service_wake(execution->keeper->service);
}

gint64
executions_time_waited(const Keeper *keeper)
{
    gint64 longest = 0;

    FOR_EACH (Execution, execution, keeper->executions)
        longest = MAX(longest, queueing_time(&execution->queueing, execution->started_at));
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
try_start(Execution *execution)
{
    Keeper *keeper = execution->keeper;
    const guint count = execution->ids->len;
    gboolean failed = !g_str_equal(execution->base, keeper->base);
    const Chain *chain = count > 0 && !failed ? chains_get(keeper, execution->ids, &failed) : NULL;
    CheckOrder order = CHECK_ORDER__INIT;
    const char *object = order.commit = keeper->base;

    if (failed || (count > 0 && chain == NULL))
        return !failed;
    if (chain != NULL && !execution->is_of_target) {
        const Link *last = chain->links[count - 1];

        order.commit = execution->as_written ? last->attempt : last->commit;
        object = execution->as_written ? last->attempt : last->tree;
    }
    if (chain != NULL && !execution->request->canary)
        list_changed(execution->request, chain, count);
    if (count == 1)
        order.task = execution->ids->pdata[0];
    order.request = execution->request;
    order.purpose = (char *)execution->purpose;
    execution->object = g_strdup(object);
    execution->started_at = clock_now();
    execution->job = executions_start_check(keeper, order, on_checked, on_wait, execution);
    return TRUE;
}

void
executions_step(Keeper *keeper)
{
    for (guint i = 0; i < keeper->executions->len;) {
        Execution *execution = keeper->executions->pdata[i];

        if (search_awaits(keeper->search, execution->run) &&
            (execution->job != NULL || try_start(execution))) {
            i++;
            continue;
        }
        search_abandon(keeper->search, execution->run);
        g_ptr_array_remove_index(keeper->executions, i);
        service_wake(keeper->service);
    }
}

void
executions_describe(const Keeper *keeper, GPtrArray *doing, GPtrArray *tasks)
{
    FOR_EACH (Execution, execution, keeper->executions) {
        const guint count = execution->is_of_target ? 0 : execution->ids->len;
        g_autofree char *tree = count == 0   ? g_strdup("the target")
                                : count == 1 ? g_strdup(execution->ids->pdata[0])
                                             : g_strdup_printf("%u tasks", count);

        g_ptr_array_add(doing,
                        g_strdup_printf("%s %s on %s (%s)",
                                        execution->request->n_only ? "rerunning" : "running",
                                        execution->request->check->name, tree, execution->purpose));
        queueing_describe(&execution->queueing, doing);
        FOR_EACH (char, id, execution->ids)
            if (!names_have(tasks, id))
                g_ptr_array_add(tasks, id);
    }
}
