#include "search/suspects.h"

#include "search/blame.h"
#include "search/evidence.h"
#include "search/landing.h"

/* A failure that comes and goes gets this many chances to show with each suspect. */
#define RERUNS_IF_INTERMITTENT 6

gboolean
suspects_include(const Change *change)
{
    return change->alone || change->suspicion != NULL || change->flakes >= FLAKES_IN_BATCHES ||
           change->silenced_canary;
}

static gboolean
is_of_a_batch_with(const SearchRun *run, gconstpointer change)
{
    return run->tree.len > 1 && tree_contains(run->tree, change);
}

Suspicion *
suspects_set_aside(Search *search, Change *change, const Symptom *symptom)
{
    Suspicion *suspicion = g_new0(Suspicion, 1);

    suspicion->symptom = symptom != NULL ? symptom_copy(symptom) : NULL;
    suspicion->horizon = search->last_arrival;
    suspicion->companions = names_new();
    suspicion_free(change->suspicion);
    change->suspicion = suspicion;
    ledger_drop(search, is_of_a_batch_with, change);
    return suspicion;
}

/* The shortest full run with the symptom, of at least `least` changes that begin with `start`. */
static SearchRun *
smallest_red(const Search *search, Tree start, guint least, const Symptom *symptom)
{
    const SearchRun *base = ledger_base(search, symptom->check, start);
    SearchRun *smallest = NULL;

    FOR_EACH (SearchRun, run, search->runs)
        if (run->only == NULL && run->tree.len >= least &&
            run_is_on(run, symptom->check, run->tree) && tree_starts_with(run->tree, start) &&
            (smallest == NULL || run->tree.len < smallest->tree.len) &&
            symptom_shows(symptom, run, base))
            smallest = run;
    return smallest;
}

void
suspects_defer(Search *search, Tree alone, const Symptom *symptom)
{
    const SearchRun *own = smallest_red(search, alone, 1, symptom);
    const SearchRun *wider = smallest_red(search, alone, 2, symptom);
    const SearchRun *base = ledger_base(search, symptom->check, alone);
    const gboolean in_red_batch = wider != NULL && base != NULL && base->id > wider->ended;
    g_autoptr(GPtrArray) others =
        in_red_batch ? tree_ids((Tree){ wider->tree.changes + 1, wider->tree.len - 1 }) : NULL;
    char *evidence = evidence_of_deferral(own, in_red_batch ? wider : NULL, base);
    Suspicion *suspicion = suspects_set_aside(search, alone.changes[0], symptom);

    suspicion->lone_red_run = own->id;
    suspicion->evidence = evidence;
    suspicion->landed = search->landed->len;
    suspicion->outdated = alone.changes[0]->outdated;
    suspicion->excerpt = g_strdup(own->result->excerpt);
    suspicion->no_service = own->result->no_service;
    suspicion->in_red_batch = in_red_batch;
    if (in_red_batch)
        g_ptr_array_extend_and_steal(suspicion->companions, g_steal_pointer(&others));
    ledger_count_outcome(search, TRUE);
}

/*
 * The witnesses of an earlier red count only for the same failure. A new one may have begun since.
 */
static gboolean
was_suspected_of(const Suspicion *suspicion, const Symptom *symptom)
{
    const Symptom *earlier = suspicion != NULL ? suspicion->symptom : NULL;

    if (earlier == NULL || earlier->check != symptom->check || earlier->kind != symptom->kind)
        return FALSE;
    FOR_EACH (char, name, symptom->names)
        if (!names_have(earlier->names, name))
            return FALSE;
    return TRUE;
}

/* How the change fared on the commit that it was written on. */
static AsWrittenResult
as_written_result(const Search *search, Tree alone, const Symptom *symptom, gboolean outdated)
{
    const SearchRun *base = ledger_base(search, symptom->check, alone);
    const Suspicion *suspicion = alone.changes[0]->suspicion;

    if (!outdated)
        return AS_WRITTEN_IS_SAME_TREE;
    FOR_EACH (SearchRun, run, search->runs)
        if (run->kind == RUN_AS_WRITTEN && run->result != NULL && run->check == symptom->check &&
            tree_equal(run->tree, alone))
            return symptom_shows(symptom, run, base) ? AS_WRITTEN_FAILED : AS_WRITTEN_PASSED;
    if (was_suspected_of(suspicion, symptom) && suspicion->lone_red_run != 0 &&
        !suspicion->outdated)
        return AS_WRITTEN_FAILED;
    return AS_WRITTEN_UNTRIED;
}

/* `earlier` is NULL unless the reds are from when it was set aside, before more work landed. */
static void
blame_change(Planner *planner, Tree alone, const Symptom *symptom, BlameVerdict verdict,
             const Suspicion *earlier)
{
    Search *search = planner->search;
    Change *change = alone.changes[0];
    const AsWrittenResult as_written = as_written_result(
        search, alone, symptom, earlier != NULL ? earlier->outdated : change->outdated);
    Evidence evidence = evidence_of_runs(search, symptom, alone, change->suspicion);
    const char *how = verdict == BLAME_TOGETHER
                          ? "fails with it together with work that landed since it was written"
                      : verdict == BLAME_INTERMITTENT
                          ? "fails now and then with it, and never without"
                          : "fails with it and passes without";

    evidence_conclude(&evidence, search, change->written_after,
                      earlier != NULL ? earlier->landed : search->landed->len, as_written);
    planner_add_finding(
        planner, verdict == BLAME_TOGETHER ? GATE_RUN__CAUSE__TOGETHER : GATE_RUN__CAUSE__TASK,
        alone, symptom, evidence_summary(search, symptom, how), evidence)
        ->kind = FINDING_BLAMED;
    if (change->suspicion == NULL || change->suspicion->lone_red_run == 0)
        ledger_count_outcome(search, TRUE);
    ledger_remove(search, change);
    planner->again = TRUE;
}

static void
confirm_lost_tests(Planner *planner, Tree alone, const Symptom *symptom)
{
    Search *search = planner->search;

    /* The clock or the environment may make the target skip them too, so run it again first. */
    if (ledger_base(search, symptom->check, alone)->id <= symptom->since) {
        landing_want(planner,
                     (SearchRun){ .check = symptom->check, .about = alone, .kind = RUN_WITNESS });
        return;
    }
    planner_add_finding(planner, GATE_RUN__CAUSE__NONE, alone, symptom,
                        evidence_summary(search, symptom, "no longer runs these tests with it"),
                        evidence_of_runs(search, symptom, alone, NULL))
        ->kind = FINDING_LOSES_TESTS;
    suspects_set_aside(search, alone.changes[0], NULL);
    alone.changes[0]->may_remove_tests = alone.changes[0]->alone = TRUE;
    planner->again = TRUE;
}

static void
settle_symptom(Planner *planner, Tree alone, Symptom *symptom)
{
    const Suspicion *suspicion = alone.changes[0]->suspicion;

    if (symptom->kind == SYMPTOM_LOSES) {
        confirm_lost_tests(planner, alone, symptom);
        return;
    }
    if (was_suspected_of(suspicion, symptom))
        symptom->since = MIN(symptom->since, suspicion->symptom->since);

    BlameVerdict verdict = blame_decide(planner, alone, symptom);

    if (verdict == BLAME_FLAKY)
        blame_on_flake(planner, alone, symptom);
    else if (verdict == BLAME_RED_BASE)
        g_ptr_array_add(planner->plan->blocked, alone.changes[0]);
    else if (verdict != BLAME_OPEN)
        blame_change(planner, alone, symptom, verdict, NULL);
}

void
suspects_try_alone(Planner *planner, Tree alone)
{
    const Suspicion *suspicion = alone.changes[0]->suspicion;
    g_autoptr(Symptom) symptom = NULL;
    TreeStatus status = landing_status(planner->search, alone, &symptom);

    /*
     * It was red alone before, and is green now. That may be a flake or a failure that comes and
     * goes, so it is still weighed. Not so for CI, whose verdict comes only with the next landing.
     */
    if (status == TREE_GREEN && suspicion != NULL && suspicion->lone_red_run != 0 &&
        ledger_find(planner->search, suspicion->lone_red_run) == NULL &&
        !planner->search->checks[suspicion->symptom->check].config.remote)
        symptom = symptom_copy(suspicion->symptom);
    if (symptom != NULL)
        settle_symptom(planner, alone, symptom);
    else
        landing_pursue(planner, alone, RUN_ALONE);
}

/* Reruns the tests that it is suspected of breaking. Returns FALSE if they do not settle it. */
static gboolean
try_by_rerun(Planner *planner, Tree alone, const Suspicion *suspicion)
{
    const Search *search = planner->search;
    const Symptom *suspected = suspicion->symptom;
    const guint wanted = suspicion->intermittent ? RERUNS_IF_INTERMITTENT : 1;
    guint clean = 0;

    if (suspected == NULL || suspected->kind != SYMPTOM_FAILS ||
        !symptom_can_rerun(search, suspected, suspected->names->pdata[0]))
        return FALSE;

    const SearchRun *base = ledger_base(search, suspected->check, alone);

    if (base == NULL)
        return FALSE;
    FOR_EACH (SearchRun, run, search->runs) {
        if (!run_is_on(run, suspected->check, alone))
            continue;
        if (symptom_shows(suspected, run, base)) {
            g_autoptr(Symptom) symptom = symptom_copy(suspected);

            settle_symptom(planner, alone, symptom);
            return TRUE;
        }
        clean++;
    }
    if (clean < wanted)
        landing_want(planner, (SearchRun){ .check = suspected->check,
                                           .tree = alone,
                                           .only = suspected->names,
                                           .kind = RUN_ALONE });
    return clean < wanted;
}

gboolean
suspects_lacks_witness(const Search *search, const Suspicion *suspicion)
{
    if (suspicion == NULL || suspicion->lone_red_run == 0)
        return FALSE;

    const SearchRun *base = search_target_run(search, suspicion->symptom->check);

    return base == NULL || base->id <= suspicion->symptom->since;
}

/* Whether the batch is about to give evidence that would otherwise cost a full run. */
static gboolean
awaits_witnesses(const Search *search, const Suspicion *suspicion, Tree batch)
{
    return batch.changes[0]->arrival <= suspicion->horizon &&
           (names_have(suspicion->companions, batch.changes[0]->id) ||
            suspects_lacks_witness(search, suspicion));
}

static gboolean
must_wait(const Search *search, const Change *change, Tree batch)
{
    if (batch.len == 0)
        return FALSE;
    return batch.changes[0]->arrival < change->arrival ||
           (change->suspicion != NULL && awaits_witnesses(search, change->suspicion, batch));
}

/* Two trees with it were red, and each has since passed without it. */
static gboolean
is_shown_by_batches(const Search *search, const Suspicion *suspicion)
{
    return suspicion->in_red_batch && suspicion->companions->len == 0 &&
           !g_hash_table_contains(search->checks[suspicion->symptom->check].flaky,
                                  suspicion->symptom->names->pdata[0]);
}

/*
 * One more full run, as written, would tell "this task" from "together with others". We spend it
 * only if no other change is waiting.
 */
static void
blame_by_batches(Planner *planner, Tree alone, Tree batch)
{
    const Suspicion *suspicion = alone.changes[0]->suspicion;
    const Symptom *symptom = suspicion->symptom;
    const BlameVerdict verdict = batch.len > 0 || !suspicion->outdated
                                     ? BLAME_STEADY
                                     : blame_try_as_written(planner, alone, symptom);

    if (verdict != BLAME_OPEN)
        blame_change(planner, alone, symptom, verdict, suspicion);
}

void
suspects_plan(Planner *planner, Tree batch)
{
    const Search *search = planner->search;
    const Tree queue = tree_of(search->queue);

    for (guint i = 0; i < queue.len && !planner->again; i++) {
        const Change *change = queue.changes[i];
        const Suspicion *suspicion = change->suspicion;
        const Tree alone = { queue.changes + i, 1 };

        if (!suspects_include(change) || change->parents->len > 0)
            continue;
        if (suspicion != NULL && is_shown_by_batches(search, suspicion))
            blame_by_batches(planner, alone, batch);
        else if ((suspicion == NULL || !try_by_rerun(planner, alone, suspicion)) &&
                 !must_wait(search, change, batch))
            suspects_try_alone(planner, alone);
    }
}
