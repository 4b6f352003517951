#include "search/suspects.h"

#include "search/evidence.h"
#include "search/trial.h"

void
suspicion_free(Suspicion *suspicion)
{
    if (suspicion == NULL)
        return;
    charge_free(suspicion->charge);
    g_free(suspicion->evidence);
    g_free(suspicion->excerpt);
    g_ptr_array_unref(suspicion->companions);
    g_free(suspicion);
}

gboolean
suspects_include(const Change *change)
{
    return change->suspicion != NULL || change->setbacks >= SETBACKS_IN_BATCHES ||
           change->silenced_canary;
}

void
suspects_release(Search *search)
{
    g_clear_pointer(&search->hunted, charge_free);
    FOR_EACH (Change, change, search->queue)
        g_clear_pointer(&change->suspicion, suspicion_free);
}

static gboolean
is_of_a_batch_with(const SearchRun *run, gconstpointer change)
{
    for (guint i = 0; run->tree.len > 1 && i < run->tree.len; i++)
        if (run->tree.changes[i] == change)
            return TRUE;
    return FALSE;
}

Suspicion *
suspects_set_aside(Search *search, Change *change, const Charge *charge)
{
    Suspicion *suspicion = g_new0(Suspicion, 1);

    suspicion->charge = charge != NULL ? charge_copy(charge) : NULL;
    suspicion->looks = 1;
    suspicion->horizon = search->last_arrival;
    suspicion->companions = names_new();
    suspicion_free(change->suspicion);
    change->suspicion = suspicion;
    ledger_drop(search, is_of_a_batch_with, change);
    return suspicion;
}

/*
 * The full run that shows the charge on the shortest tree that starts so and has `least` changes.
 */
static SearchRun *
smallest_red(const Search *search, Tree start, guint least, const Charge *charge)
{
    const SearchRun *base = ledger_base(search, charge->check, start);
    SearchRun *smallest = NULL;

    FOR_EACH (SearchRun, run, search->runs)
        if (run->only == NULL && run->tree.len >= least &&
            run_is_on(run, charge->check, run->tree) && tree_starts_with(run->tree, start) &&
            (smallest == NULL || run->tree.len < smallest->tree.len) &&
            charge_shows(charge, run, base))
            smallest = run;
    return smallest;
}

void
suspects_adjourn(Search *search, Tree alone, const Charge *charge)
{
    const SearchRun *own = smallest_red(search, alone, 1, charge);
    const SearchRun *wider = smallest_red(search, alone, 2, charge);
    const SearchRun *base = ledger_base(search, charge->check, alone);
    const gboolean in_red_batch = wider != NULL && base != NULL && base->id > wider->ended;
    g_autoptr(GPtrArray) others =
        in_red_batch ? tree_ids((Tree){ wider->tree.changes + 1, wider->tree.len - 1 }) : NULL;
    char *evidence = evidence_of_adjournment(own, in_red_batch ? wider : NULL, base);
    Suspicion *suspicion = suspects_set_aside(search, alone.changes[0], charge);

    suspicion->seen_alone = own->id;
    suspicion->evidence = evidence;
    suspicion->landed = search->landed->len;
    suspicion->outdated = alone.changes[0]->outdated;
    suspicion->excerpt = g_strdup(own->result->excerpt);
    suspicion->in_red_batch = in_red_batch;
    if (in_red_batch)
        g_ptr_array_extend_and_steal(suspicion->companions, g_steal_pointer(&others));
    ledger_count_outcome(search, TRUE);
}

gboolean
suspects_earlier_red(const Search *search, const Change *change, guint check, const char *name)
{
    const Suspicion *suspicion = change->suspicion;

    return suspicion != NULL && suspicion->charge != NULL && suspicion->looks == 1 &&
           suspicion->charge->check == check && names_have(suspicion->charge->names, name) &&
           ledger_find(search, suspicion->seen_alone) == NULL;
}

/* What witnessed an earlier red may have run before another failure began. */
static gboolean
was_suspected_of(const Suspicion *suspicion, const Charge *charge)
{
    const Charge *earlier = suspicion != NULL ? suspicion->charge : NULL;

    if (earlier == NULL || earlier->check != charge->check || earlier->kind != charge->kind)
        return FALSE;
    FOR_EACH (char, name, charge->names)
        if (!names_have(earlier->names, name))
            return FALSE;
    return TRUE;
}

/* What is known of the change with nothing under it but what it was written on. */
static Solo
solo_of(const Search *search, Tree alone, const Charge *charge, gboolean outdated)
{
    const SearchRun *base = ledger_base(search, charge->check, alone);
    const Suspicion *suspicion = alone.changes[0]->suspicion;

    if (!outdated)
        return SOLO_IS_THE_TREE;
    FOR_EACH (SearchRun, run, search->runs)
        if (run->as_written && run->result != NULL && run->check == charge->check &&
            tree_equal(run->tree, alone))
            return charge_shows(charge, run, base) ? SOLO_FAILED : SOLO_PASSED;
    if (was_suspected_of(suspicion, charge) && suspicion->seen_alone != 0 && !suspicion->outdated)
        return SOLO_FAILED;
    return SOLO_UNTRIED;
}

/* `earlier` is NULL unless the reds are from when it was set aside, before more work landed. */
static void
convict(Planner *planner, Tree alone, const Charge *charge, Ruling ruling, const Suspicion *earlier)
{
    Search *search = planner->search;
    Change *change = alone.changes[0];
    const Solo solo =
        solo_of(search, alone, charge, earlier != NULL ? earlier->outdated : change->outdated);
    Evidence evidence = evidence_of_runs(search, charge, alone, change->suspicion);
    const char *how = ruling == RULING_TOGETHER
                          ? "fails with it together with work that landed since it was written"
                      : ruling == RULING_INTERMITTENT
                          ? "fails now and then with it, and never without"
                          : "fails with it and passes without";

    evidence_conclude(&evidence, search, change->written_after,
                      earlier != NULL ? earlier->landed : search->landed->len, solo);
    planner_find(planner,
                 ruling == RULING_TOGETHER ? GATE_RUN__CAUSE__TOGETHER : GATE_RUN__CAUSE__TASK,
                 alone, charge, evidence_summary(search, charge, how), evidence)
        ->kind = FINDING_GUILTY;
    if (change->suspicion == NULL || change->suspicion->seen_alone == 0)
        ledger_count_outcome(search, TRUE);
    ledger_remove(search, change);
    planner->again = TRUE;
}

static void
ask_about_lost_tests(Planner *planner, Tree alone, const Charge *charge)
{
    Search *search = planner->search;

    /* The clock or the environment may have had them skipped, on the target too. */
    if (ledger_base(search, charge->check, alone)->id <= charge->since) {
        planner_want(planner,
                     (SearchRun){ .check = charge->check, .about = alone, .purpose = "witness" });
        return;
    }
    planner_find(planner, GATE_RUN__CAUSE__NONE, alone, charge,
                 evidence_summary(search, charge, "no longer runs these tests with it"),
                 evidence_of_runs(search, charge, alone, NULL))
        ->kind = FINDING_LOSES_TESTS;
    ledger_remove(search, alone.changes[0]);
    planner->again = TRUE;
}

static void
try_charge(Planner *planner, Tree alone, Charge *charge)
{
    const Suspicion *suspicion = alone.changes[0]->suspicion;

    if (charge->kind == CHARGE_LOSES) {
        ask_about_lost_tests(planner, alone, charge);
        return;
    }
    if (was_suspected_of(suspicion, charge))
        charge->since = MIN(charge->since, suspicion->charge->since);

    Ruling ruling = trial_hold(planner, alone, charge);

    if (ruling == RULING_FLAKY)
        trial_dismiss(planner, alone, charge);
    else if (ruling == RULING_RED_BASE)
        g_ptr_array_add(planner->plan->held, alone.changes[0]);
    else if (ruling != RULING_OPEN)
        convict(planner, alone, charge, ruling, NULL);
}

void
suspects_try_alone(Planner *planner, Tree alone)
{
    const Suspicion *suspicion = alone.changes[0]->suspicion;
    g_autoptr(Charge) charge = NULL;
    Standing standing = planner_standing(planner->search, alone, &charge);

    /* A red that did not repeat is still to be explained; CI's green would have landed it. */
    if (standing == STANDING_GREEN && suspicion != NULL && suspicion->seen_alone != 0 &&
        ledger_find(planner->search, suspicion->seen_alone) == NULL &&
        !planner->search->checks[suspicion->charge->check].is.remote)
        charge = charge_copy(suspicion->charge);
    if (charge != NULL)
        try_charge(planner, alone, charge);
    else
        planner_pursue(planner, alone, "alone");
}

/* Reruns the tests that it is suspected of breaking. Returns FALSE if they do not settle it. */
static gboolean
try_by_rerun(Planner *planner, Tree alone, const Suspicion *suspicion)
{
    const Search *search = planner->search;
    const Charge *suspected = suspicion->charge;
    guint looks = 0;

    if (suspected == NULL || suspected->kind != CHARGE_FAILS ||
        !charge_can_rerun(search, suspected, suspected->names->pdata[0]))
        return FALSE;

    const SearchRun *base = ledger_base(search, suspected->check, alone);

    if (base == NULL)
        return FALSE;
    FOR_EACH (SearchRun, run, search->runs) {
        if (!run_is_on(run, suspected->check, alone))
            continue;
        if (charge_shows(suspected, run, base)) {
            g_autoptr(Charge) charge = charge_copy(suspected);

            try_charge(planner, alone, charge);
            return TRUE;
        }
        looks++;
    }
    if (looks < suspicion->looks)
        planner_want(planner, (SearchRun){ .check = suspected->check,
                                           .tree = alone,
                                           .only = suspected->names,
                                           .purpose = "alone" });
    return looks < suspicion->looks;
}

gboolean
suspects_lacks_witness(const Search *search, const Suspicion *suspicion)
{
    if (suspicion == NULL || suspicion->seen_alone == 0)
        return FALSE;

    const SearchRun *base = search_target_run(search, suspicion->charge->check);

    return base == NULL || base->id <= suspicion->charge->since;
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
is_proved(const Search *search, const Suspicion *suspicion)
{
    return suspicion->in_red_batch && suspicion->companions->len == 0 &&
           !g_hash_table_contains(search->checks[suspicion->charge->check].flaky,
                                  suspicion->charge->names->pdata[0]);
}

/* One more full run tells "this task" from "together", and is spent only if it holds up nobody. */
static void
convict_by_batches(Planner *planner, Tree alone, Tree batch)
{
    const Suspicion *suspicion = alone.changes[0]->suspicion;
    const Charge *charge = suspicion->charge;
    const Ruling ruling = batch.len > 0 || !suspicion->outdated
                              ? RULING_STEADY
                              : trial_as_written(planner, alone, charge);

    if (ruling != RULING_OPEN)
        convict(planner, alone, charge, ruling, suspicion);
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
        if (suspicion != NULL && is_proved(search, suspicion))
            convict_by_batches(planner, alone, batch);
        else if ((suspicion == NULL || !try_by_rerun(planner, alone, suspicion)) &&
                 !must_wait(search, change, batch))
            suspects_try_alone(planner, alone);
    }
}
