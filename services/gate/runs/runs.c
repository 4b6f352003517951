#include "runs/runs.h"

#include "chains.h"
#include "faults.h"
#include "journal.h"
#include "lander.h"
#include "queue.h"
#include "runs/active_check.h"

typedef struct {
    ActiveCheck active;
    guint id;
    RunKind kind;
    CheckRequest *request;
    GPtrArray *ids; /* of the tasks in its tree; for a run of the target, those that it is about */
    char *base;     /* which those were to be merged onto */
    gboolean is_of_target;
    char *object;
} StartedRun;

void
runs_free_one(gpointer data)
{
    StartedRun *run = data;

    active_check_stop(&run->active);
    pb_free(run->request);
    g_ptr_array_unref(run->ids);
    g_free(run->base);
    g_free(run->object);
    g_free(run);
}

void
runs_add(RepoGate *gate, const SearchRun *wanted)
{
    if (wanted->check >= gate->repo->n_checks) {
        lander_ask_ci(gate, wanted->id);
        return;
    }

    StartedRun *run = g_new0(StartedRun, 1);

    run->active.gate = gate;
    run->id = wanted->id;
    run->request = pb_new(check_request);
    run->request->check = pb_copy(gate->repo->checks[wanted->check]);
    for (guint i = 0; wanted->only != NULL && i < wanted->only->len; i++)
        pb_append(run->request, only, g_strdup(wanted->only->pdata[i]));
    /*
     * Watch whether the check reads the list of changed files, since its witness then needs that
     * list. A first run of a batch blames nobody, so it is spared the cost of watching.
     */
    run->request->watch_changed =
        !search_reads_changed(gate->search, wanted->check) && wanted->kind != RUN_BATCH;
    run->request->canary = wanted->kind == RUN_CANARY;
    run->is_of_target = wanted->tree.len == 0;
    run->ids = tree_ids(run->is_of_target ? wanted->about : wanted->tree);
    run->base = g_strdup(gate->queue.base);
    run->kind = wanted->kind;
    g_ptr_array_add(gate->runs, run);
}

static void
report(const StartedRun *run, const CheckResult *result)
{
    GateRun event = GATE_RUN__INIT;

    event.tasks = (char **)run->ids->pdata;
    event.n_tasks = run->is_of_target ? 0 : run->ids->len;
    event.tree = run->object;
    event.started_at = run->active.started_at;
    event.purpose = (char *)run_kind_name(run->kind);
    journal_add_run(run->active.gate, check_job_event(event, result), result->summary);
    search_record(run->active.gate->search, run->id, result, run->object);
}

/* If a check keeps failing to start on the target, it is recorded as broken, so that tasks wait. */
static void
handle_fault(const StartedRun *run, const GError *error)
{
    RepoGate *gate = run->active.gate;

    faults_add(gate, error, run->is_of_target ? NULL : run->ids);
    if (run->is_of_target && faults_persist(gate)) {
        pb_autofree CheckResult *result =
            check_job_not_run(run->request->check->name, error->message, "");

        search_record(gate->search, run->id, result, run->object);
    }
    search_abandon(gate->search, run->id);
}

static void
on_checked(gpointer data, gconstpointer result, const GError *error)
{
    StartedRun *run = data;
    RepoGate *gate = run->active.gate;

    run->active.job = NULL;
    if (error != NULL) {
        handle_fault(run, error);
    } else {
        faults_clear(gate);
        report(run, result);
    }
    g_ptr_array_remove(gate->runs, run);
    service_wake(gate->service);
}

gint64
runs_time_waited(const RepoGate *gate)
{
    gint64 longest = 0;

    FOR_EACH (StartedRun, run, gate->runs)
        longest = MAX(longest, active_check_time_waited(&run->active));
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

/*
 * Starts the run if its tree has been merged. Returns FALSE if there is nothing to start, because
 * that tree cannot be had or its result is known.
 */
static gboolean
try_start(StartedRun *run)
{
    RepoGate *gate = run->active.gate;
    const guint count = run->ids->len;
    gboolean failed = !g_str_equal(run->base, gate->queue.base);
    const Chain *chain = count > 0 && !failed ? chains_get(gate, run->ids, &failed) : NULL;
    CheckOrder order = CHECK_ORDER__INIT;
    const char *object = order.commit = gate->queue.base;

    if (failed || (count > 0 && chain == NULL))
        return !failed;
    if (chain != NULL && !run->is_of_target) {
        const Link *last = chain->links[count - 1];

        order.commit = run->kind == RUN_AS_WRITTEN ? last->attempt : last->commit;
        object = run->kind == RUN_AS_WRITTEN ? last->attempt : last->tree;
    }
    if ((run->kind == RUN_BATCH || run->kind == RUN_ALONE) && run->request->n_only == 0) {
        pb_autofree CheckResult *kept = queue_take_result(gate, object, run->request->check->name);

        if (kept != NULL) {
            search_record(gate->search, run->id, kept, object);
            return FALSE;
        }
    }
    if (chain != NULL && !run->request->canary)
        list_changed(run->request, chain, count);
    if (count == 1)
        order.task = run->ids->pdata[0];
    order.request = run->request;
    order.purpose = (char *)run_kind_name(run->kind);
    run->object = g_strdup(object);
    active_check_start(&run->active, order, on_checked);
    return TRUE;
}

void
runs_step(RepoGate *gate)
{
    for (guint i = 0; i < gate->runs->len;) {
        StartedRun *run = gate->runs->pdata[i];

        if (search_awaits(gate->search, run->id) && (run->active.job != NULL || try_start(run))) {
            i++;
            continue;
        }
        search_abandon(gate->search, run->id);
        g_ptr_array_remove_index(gate->runs, i);
        service_wake(gate->service);
    }
}

void
runs_describe(const RepoGate *gate, GPtrArray *doing, GPtrArray *tasks)
{
    FOR_EACH (StartedRun, run, gate->runs) {
        const guint count = run->is_of_target ? 0 : run->ids->len;
        g_autofree char *tree = count == 0   ? g_strdup("the target")
                                : count == 1 ? g_strdup(run->ids->pdata[0])
                                             : g_strdup_printf("%u tasks", count);

        g_ptr_array_add(doing,
                        g_strdup_printf("%s %s on %s (%s)",
                                        run->request->n_only ? "rerunning" : "running",
                                        run->request->check->name, tree, run_kind_name(run->kind)));
        active_check_describe_wait(&run->active, doing);
        FOR_EACH (char, id, run->ids)
            if (!names_have(tasks, id))
                g_ptr_array_add(tasks, id);
    }
}
