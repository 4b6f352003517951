#include "lander.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "chains.h"
#include "excuses.h"
#include "faults.h"
#include "journal.h"
#include "queue.h"
#include "runs/check_job.h"
#include "runs/provers.h"

#define EXCUSED_IN_NOTES 20

struct Lander {
    GPtrArray *ids;
    guint run; /* for CI's run of the target */
    gboolean handed_over;
    gint64 started_at;
    char *object;
    GString *notes; /* on what was excused */
};

void
lander_free(Lander *lander)
{
    if (lander == NULL)
        return;
    g_ptr_array_unref(lander->ids);
    g_free(lander->object);
    g_string_free(lander->notes, TRUE);
    g_free(lander);
}

void
lander_begin(RepoGate *gate, GPtrArray *ids)
{
    gate->lander = g_new0(Lander, 1);
    gate->lander->ids = ids;
    gate->lander->started_at = clock_now();
    gate->lander->notes = g_string_new(NULL);
}

static void
end(RepoGate *gate)
{
    g_clear_pointer(&gate->lander, lander_free);
    service_wake(gate->service);
}

static void
log_ci(const GateRun *run, const CheckResult *result)
{
    g_autofree char *text = g_strdup_printf("%s\n%s\n", result->summary, result->excerpt);
    g_autoptr(LogWriter) log = check_open_log(run->n_tasks == 1 ? run->tasks[0] : NULL,
                                              result->check, run->tree, run->purpose);

    logs_write(log, text, strlen(text));
}

static void
report_ci(RepoGate *gate, const LandingResult *landing)
{
    const Lander *lander = gate->lander;
    CheckResult result = CHECK_RESULT__INIT;
    GateRun run = GATE_RUN__INIT;

    result.check = CI_CHECK;
    result.green = landing->outcome == LANDING_DONE;
    result.status = !result.green;
    result.summary = (char *)text_or(landing->summary, result.green ? "passed" : "failed");
    result.excerpt = (char *)text_or(landing->evidence, "");
    run.tasks = (char **)lander->ids->pdata;
    run.n_tasks = lander->ids->len;
    run.tree = lander->object;
    run.started_at = lander->started_at;
    run.purpose = lander->run != 0 ? "witness" : "landing";
    log_ci(&run, &result);
    journal_add_run(gate, check_job_event(run, &result), result.summary);
    if (lander->run != 0)
        search_record(gate->search, lander->run, &result, lander->object);
    else
        search_failed_in_ci(gate->search, lander->ids, &result, lander->object);
}

static void
record_landing(RepoGate *gate, const char *tip)
{
    const Lander *lander = gate->lander;

    faults_clear(gate);
    queue_set_base(gate, tip);
    search_landed(gate->search, lander->ids);
    FOR_EACH (char, id, lander->ids)
        queue_remove(gate, id);
    journal_add_landing(gate, lander->ids, lander->notes->str);
}

static void
on_done(gpointer data, const LandingResult *landing)
{
    RepoGate *gate = data;
    const Lander *lander = gate->lander;

    if (landing->outcome == LANDING_FAILED) {
        g_autoptr(GError) error =
            g_error_new_literal(NIGHTSHIFT_ERROR, ERROR_FAILED, landing->summary);

        faults_add(gate, error, lander->ids);
    } else if (landing->outcome == LANDING_DONE && lander->run == 0) {
        record_landing(gate, landing->tip);
    } else if (landing->outcome != LANDING_AGAIN) {
        report_ci(gate, landing);
    }
    search_abandon(gate->search, lander->run);
    end(gate);
}

void
lander_ask_ci(RepoGate *gate, guint run)
{
    lander_begin(gate, names_new());
    gate->lander->run = run;
    gate->lander->handed_over = TRUE;
    gate->lander->object = g_strdup(gate->queue.base);
    target_ask_ci(gate->target, gate->queue.base, on_done, gate);
}

static void
add_excused(GreenRun *green_run, GString *notes, const SearchRun *run, const SearchRun *excuse)
{
    const CheckResult *result = run->result;
    guint count = 0;

    g_string_append_printf(notes,
                           "## Gate: check %s is red on the target too\n\n"
                           "- run %u, the target alone (%.12s, in full): exit %d, %s\n"
                           "- run %u, with this task (%.12s, in full): exit %d, %s\n\nExcused:\n\n",
                           result->check, excuse->id, excuse->object, excuse->result->status,
                           excuse->result->summary, run->id, run->object, result->status,
                           result->summary);
    for (gsize i = 0; i < result->n_cases; i++) {
        if (result->cases[i]->failed == 0)
            continue;

        g_autofree char *name = text_one_line(result->cases[i]->name, 200);

        pb_append(green_run, excused,
                  g_strconcat(result->check, ": ", result->cases[i]->name, NULL));
        if (++count <= EXCUSED_IN_NOTES)
            g_string_append_printf(notes, "    %s\n", name);
    }
    if (count > EXCUSED_IN_NOTES)
        g_string_append_printf(notes, "    and %u more\n", count - EXCUSED_IN_NOTES);
}

/*
 * Adds a CheckRuns to `checks` for each check; their results are lent by the search. As a last
 * safeguard, it gives NULL unless every check ran on the very tree that is to land, by git's id.
 */
static GreenRun *
find_green_run(RepoGate *gate, Lander *lander, GPtrArray *checks)
{
    pb_autofree GreenRun *green_run = pb_new(green_run);

    for (guint i = 0; i < gate->repo->n_checks; i++) {
        const SearchRun *base = NULL;
        const SearchRun *run = search_passing_run(gate->search, lander->ids, i, &base);
        CheckRuns runs = CHECK_RUNS__INIT;

        if (run == NULL || !g_str_equal(run->object, lander->object))
            return NULL;
        runs.own = run->result;
        runs.target = base != NULL ? base->result : NULL;
        g_ptr_array_add(checks, g_memdup2(&runs, sizeof runs));
        pb_append(green_run, checks, g_strdup(gate->repo->checks[i]->name));
        if (base != NULL && !run->result->green)
            add_excused(green_run, lander->notes, run, base);
    }
    return g_steal_pointer(&green_run);
}

/* The search has passed the tree. This asks what else could stop its changes. */
static gboolean
is_cleared(RepoGate *gate, const Chain *chain, const GPtrArray *checks)
{
    const Lander *lander = gate->lander;

    if (excuses_start_pause(gate, checks))
        return FALSE;
    FOR_EACH (char, id, lander->ids)
        if (excuses_refuse_named_test(gate, g_hash_table_lookup(gate->queue.tasks, id), checks))
            return FALSE;
    if (provers_clear(gate, chain, lander->ids->len, checks))
        return TRUE;
    FOR_EACH (CheckRuns, runs, checks)
        queue_keep_result(gate, lander->object, runs->own);
    return FALSE;
}

void
lander_step(RepoGate *gate)
{
    Lander *lander = gate->lander;
    gboolean failed = FALSE;

    /* A proof may be needed first, and that takes a slot. */
    if (lander == NULL || lander->handed_over ||
        gate->runs->len >= MAX(service_config(gate->service)->gate->slots, 1))
        return;

    const Chain *chain = chains_get(gate, lander->ids, &failed);

    if (failed)
        end(gate);
    if (chain == NULL)
        return;
    lander->object = g_strdup(chain->links[lander->ids->len - 1]->tree);

    g_autoptr(GPtrArray) checks = g_ptr_array_new_with_free_func(g_free);
    pb_autofree GreenRun *green_run = find_green_run(gate, lander, checks);

    if (green_run == NULL)
        search_target_moved(gate->search);
    lander->handed_over = green_run != NULL && is_cleared(gate, chain, checks);
    if (lander->handed_over)
        target_land(gate->target, chain, lander->ids->len, green_run, on_done, gate);
    else
        end(gate);
}

void
lander_describe(const Lander *lander, GPtrArray *doing, GPtrArray *tasks)
{
    if (lander == NULL)
        return;
    g_ptr_array_add(doing, lander->run != 0 ? g_strdup("waiting for CI on the target")
                                            : g_strdup_printf("landing %u task%s", lander->ids->len,
                                                              text_plural(lander->ids->len)));
    g_ptr_array_set_size(tasks, 0);
    g_ptr_array_extend(tasks, lander->ids, NULL, NULL);
}
