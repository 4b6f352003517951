#include "lander.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "chains.h"
#include "check_job.h"
#include "faults.h"
#include "news.h"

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
lander_begin(Keeper *keeper, GPtrArray *ids)
{
    keeper->lander = g_new0(Lander, 1);
    keeper->lander->ids = ids;
    keeper->lander->started_at = clock_now();
    keeper->lander->notes = g_string_new(NULL);
}

static void
end(Keeper *keeper)
{
    g_clear_pointer(&keeper->lander, lander_free);
    service_wake(keeper->service);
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
report_ci(Keeper *keeper, const LandingResult *landing)
{
    const Lander *lander = keeper->lander;
    CheckResult result = CHECK_RESULT__INIT;
    GateRun run = GATE_RUN__INIT;

    result.check = LANDER_CI_CHECK;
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
    news_of_run(keeper, run, &result);
    if (lander->run != 0)
        search_record(keeper->search, lander->run, &result, lander->object);
    else
        search_refused_remotely(keeper->search, lander->ids, &result, lander->object);
}

static void
record_landing(Keeper *keeper, const char *tip)
{
    const Lander *lander = keeper->lander;

    faults_clear(keeper);
    keeper_rebase(keeper, tip);
    search_landed(keeper->search, lander->ids);
    FOR_EACH (char, id, lander->ids)
        g_hash_table_remove(keeper->tasks, id);
    news_of_landing(keeper, lander->ids, lander->notes->str);
}

static void
on_done(gpointer data, const LandingResult *landing)
{
    Keeper *keeper = data;
    const Lander *lander = keeper->lander;

    if (landing->outcome == LANDING_FAILED) {
        g_autoptr(GError) error =
            g_error_new_literal(NIGHTSHIFT_ERROR, ERROR_FAILED, landing->summary);

        faults_suffer(keeper, error, lander->ids);
    } else if (landing->outcome == LANDING_DONE && lander->run == 0) {
        record_landing(keeper, landing->tip);
    } else if (landing->outcome != LANDING_AGAIN) {
        report_ci(keeper, landing);
    }
    search_abandon(keeper->search, lander->run);
    end(keeper);
}

void
lander_ask_ci(Keeper *keeper, guint run)
{
    lander_begin(keeper, names_new());
    keeper->lander->run = run;
    keeper->lander->handed_over = TRUE;
    keeper->lander->object = g_strdup(keeper->base);
    target_ask_ci(keeper->target, keeper->base, on_done, keeper);
}

static void
add_excused(GreenRun *proof, GString *notes, const SearchRun *run, const SearchRun *excuse)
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

        pb_append(proof, excused, g_strconcat(result->check, ": ", result->cases[i]->name, NULL));
        if (++count <= EXCUSED_IN_NOTES)
            g_string_append_printf(notes, "    %s\n", name);
    }
    if (count > EXCUSED_IN_NOTES)
        g_string_append_printf(notes, "    and %u more\n", count - EXCUSED_IN_NOTES);
}

/* NULL unless every check ran on the very tree that is about to land, as git names it. */
static GreenRun *
prove(Keeper *keeper, Lander *lander)
{
    pb_autofree GreenRun *proof = pb_new(green_run);

    for (guint i = 0; i < keeper->repo->n_checks; i++) {
        const SearchRun *excuse = NULL;
        const SearchRun *run = search_proof(keeper->search, lander->ids, i, &excuse);

        if (run == NULL || !g_str_equal(run->object, lander->object))
            return NULL;
        pb_append(proof, checks, g_strdup(keeper->repo->checks[i]->name));
        if (excuse != NULL)
            add_excused(proof, lander->notes, run, excuse);
    }
    return g_steal_pointer(&proof);
}

void
lander_step(Keeper *keeper)
{
    Lander *lander = keeper->lander;
    gboolean failed = FALSE;

    if (lander == NULL || lander->handed_over)
        return;

    const Chain *chain = chains_get(keeper, lander->ids, &failed);

    if (failed)
        end(keeper);
    if (chain == NULL)
        return;
    lander->object = g_strdup(chain->links[lander->ids->len - 1]->tree);

    pb_autofree GreenRun *proof = prove(keeper, lander);

    if (proof == NULL) {
        search_target_moved(keeper->search);
        end(keeper);
        return;
    }
    lander->handed_over = TRUE;
    target_land(keeper->target, chain, lander->ids->len, proof, on_done, keeper);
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
