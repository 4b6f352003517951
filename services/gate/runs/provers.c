#include "runs/provers.h"

#include "base/clock.h"
#include "base/text.h"
#include "excuses.h"
#include "faults.h"
#include "journal.h"
#include "proof/job.h"
#include "proof/notes.h"
#include "runs/active_check.h"
#include "task/evidence.h"

/* One job, which proves some tasks one after the other. */
typedef struct {
    ActiveCheck active;
    GPtrArray *tasks; /* those still to come, the present one first */
    Proof *excused;   /* holds the cautions about excuses, which every one of them gets */
    char *doing;
} Prover;

void
provers_free_one(gpointer data)
{
    Prover *prover = data;

    active_check_stop(&prover->active);
    g_ptr_array_unref(prover->tasks);
    pb_free(prover->excused);
    g_free(prover->doing);
    g_free(prover);
}

static Proof *
with_cautions(const Proof *proof, const Proof *excused)
{
    Proof *both = pb_copy(proof);

    for (gsize i = 0; i < excused->n_cautions; i++)
        proof_caution(both, "%s", excused->cautions[i]);
    return both;
}

static void
on_progress(gpointer data, gconstpointer message)
{
    Prover *prover = data;
    const CheckProgress *progress = message;
    RepoGate *gate = prover->active.gate;

    if (progress->started != NULL) {
        g_free(prover->doing);
        prover->doing = g_strdup_printf("running %s on %s (%s)", progress->started->check,
                                        progress->started->tasks[0], progress->started->purpose);
        prover->active.started_at = clock_now();
    } else if (progress->ended != NULL) {
        journal_add_run(gate, *progress->ended, progress->summary);
    } else if (progress->proof != NULL) {
        pb_autofree Proof *proof = with_cautions(progress->proof, prover->excused);

        faults_clear(gate);
        journal_add_proof(gate, prover->tasks->pdata[0], proof);
        g_ptr_array_remove_index(prover->tasks, 0);
    } else {
        active_check_note_wait(prover, progress);
    }
    service_wake(gate->service);
}

static void
on_done(gpointer data, gconstpointer result G_GNUC_UNUSED, const GError *error)
{
    Prover *prover = data;
    RepoGate *gate = prover->active.gate;
    g_autoptr(GPtrArray) ids = names_new();

    prover->active.job = NULL;
    if (prover->tasks->len > 0)
        g_ptr_array_add(ids, g_strdup(((Task *)prover->tasks->pdata[0])->id));
    if (error != NULL)
        faults_add(gate, error, ids);
    g_ptr_array_remove(gate->provers, prover);
    service_wake(gate->service);
}

/* Its items are every `stride`th of the links in `wanted`, from `first` on. */
static Prover *
start_prover(RepoGate *gate, ProofOrder order, const Chain *chain, const GArray *wanted,
             guint first, guint stride)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(g_free);
    Prover *prover = g_new(Prover, 1);

    *prover =
        (Prover){ { gate, .started_at = clock_now() }, g_ptr_array_new_with_free_func(pb_free) };
    for (guint i = first; i < wanted->len; i += stride) {
        const guint at = g_array_index(wanted, guint, i);
        ProofOrder__Item item = PROOF_ORDER__ITEM__INIT;

        item.link = chain->links[at];
        item.task = g_hash_table_lookup(gate->queue.tasks, item.link->task);
        item.before = at > 0 ? chain->links[at - 1]->commit : chain->onto;
        g_ptr_array_add(items, g_memdup2(&item, sizeof item));
        g_ptr_array_add(prover->tasks, pb_copy(item.task));
    }
    order.items = (ProofOrder__Item **)items->pdata;
    order.n_items = items->len;
    prover->active.job =
        jobs_start(service_jobs(gate->service), &proof_job, &order, on_done, on_progress, prover);
    g_ptr_array_add(gate->provers, prover);
    return prover;
}

/* Hands a proof that is still valid to the life cycle again, if that could change anything. */
static gboolean
is_cleared_by_its_proof(RepoGate *gate, const Task *task, const Proof *excused)
{
    pb_autofree Proof *proof = with_cautions(task->proof, excused);

    if (task_may_land(task) && proof->n_cautions == task->proof->n_cautions)
        return TRUE;
    journal_add_proof(gate, task, proof);
    return FALSE;
}

gboolean
provers_clear(RepoGate *gate, const Chain *chain, guint count, const GPtrArray *checks)
{
    const guint slots = service_config(gate->service)->gate->slots;
    const guint free_slots = MAX(slots - MIN(slots, gate->runs->len), 1);
    g_autoptr(GArray) wanted = g_array_new(FALSE, FALSE, sizeof(guint));
    ProofOrder order = PROOF_ORDER__INIT;
    pb_autofree Proof *excused = pb_new(proof);
    gboolean cleared = TRUE;

    excuses_add_cautions(gate, checks, excused);
    order.config = gate->config;
    order.repo = gate->name;
    order.url = gate->round.url;
    order.target = chain->onto;
    order.checks = (CheckRuns **)checks->pdata;
    order.n_checks = checks->len;
    order.alone = count == 1;
    order.time_limit_ms = service_config(gate->service)->gate->proof_timeout_ms;
    for (guint i = 0; i < count; i++) {
        const Task *task = g_hash_table_lookup(gate->queue.tasks, chain->links[i]->task);

        if (proof_job_is_needed(&order, task, chain->links[i]))
            g_array_append_val(wanted, i);
        else
            cleared &= is_cleared_by_its_proof(gate, task, excused);
    }
    for (guint i = 0; i < MIN(free_slots, wanted->len); i++)
        start_prover(gate, order, chain, wanted, i, free_slots)->excused = pb_copy(excused);
    return cleared && wanted->len == 0;
}

void
provers_step(RepoGate *gate)
{
    for (guint i = gate->provers->len; i-- > 0;) {
        const GPtrArray *tasks = ((Prover *)gate->provers->pdata[i])->tasks;

        if (tasks->len > 0 &&
            !g_hash_table_contains(gate->queue.tasks, ((Task *)tasks->pdata[0])->id)) {
            g_ptr_array_remove_index(gate->provers, i);
            service_wake(gate->service);
        }
    }
}

void
provers_describe(const RepoGate *gate, GPtrArray *doing, GPtrArray *tasks)
{
    FOR_EACH (Prover, prover, gate->provers) {
        g_ptr_array_add(doing, g_strdup(text_or(prover->doing, "reading the changes")));
        active_check_describe_wait(&prover->active, doing);
        FOR_EACH (Task, task, prover->tasks)
            if (!names_have(tasks, task->id))
                g_ptr_array_add(tasks, task->id);
    }
}

gint64
provers_time_waited(const RepoGate *gate)
{
    gint64 longest = 0;

    FOR_EACH (Prover, prover, gate->provers)
        longest = MAX(longest, active_check_time_waited(&prover->active));
    return longest;
}
