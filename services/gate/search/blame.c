/*
 * Every call counts afresh. For each failing name, count_runs() counts the ledger's runs with the
 * changes and without them. The name that speaks most strongly against the changes decides. If it
 * has failed on the target too, the target or the `rerun` is in doubt. Otherwise the table
 * `standards` says how many runs it takes to reach a verdict, and weigh() asks for those missing.
 */
#include "search/blame.h"

#include "check/result.h"
#include "search/evidence.h"
#include "search/landing.h"

#define REDS_THAT_DISCREDIT_RERUNS 4

typedef struct {
    guint runs, reds;
} RunCount;

/* What the ledger says about one name. */
typedef struct {
    const char *name;
    RunCount full, partial; /* full runs and reruns with the changes, from the first red on */
    RunCount earlier;       /* with the change, on trees that the ledger has forgotten */
    RunCount as_written;
    RunCount without;             /* witnesses: runs of the target that started after the red */
    RunCount reruns_without;      /* those of them that were reruns */
    gboolean base_passed_in_full; /* a witness failed, and a later full one passed */
    gboolean base_ever_failed;
    gboolean base_rerun_broke; /* a rerun on the target gave no usable result */
} NameCounts;

typedef struct {
    Planner *planner;
    Tree tree;
    const Symptom *symptom;
    const SearchRun *base; /* the target's latest full run, or NULL */
    CheckState *check;
} BlameCase;

/* How often a name has failed with the changes. */
typedef enum { FAILED_ONCE, FAILED_AT_TIMES, FAILED_ALWAYS } Frequency;

/* A condition in the table below. */
typedef enum { NO = FALSE, YES = TRUE, ANY } Condition;

/*
 * The standard of evidence; the first row that fits applies. A verdict needs `with` runs with the
 * changes, and `without` clean runs of the target. A failure that comes and goes needs many clean
 * runs, because a flake of the target's own would look the same.
 */
static const struct Standard {
    Frequency failed;
    Condition maybe_flaky, cheap, alone;
    guint with, without;
    BlameVerdict verdict;
} standards[] = {
    /* clang-format off */
    /* failed          maybe flaky  cheap  alone  with  without  verdict */
    { FAILED_ALWAYS,   YES,         ANY,   ANY,   5,    5,       BLAME_STEADY },
    { FAILED_ALWAYS,   NO,          YES,   YES,   3,    2,       BLAME_STEADY },
    { FAILED_ALWAYS,   NO,          ANY,   ANY,   2,    1,       BLAME_STEADY },
    { FAILED_AT_TIMES, NO,          YES,   ANY,   0,    12,      BLAME_INTERMITTENT },
    { FAILED_AT_TIMES, NO,          NO,    ANY,   0,    6,       BLAME_INTERMITTENT },
    { FAILED_ONCE,     NO,          YES,   ANY,   6,    1,       BLAME_FLAKY },
    { FAILED_ONCE,     NO,          NO,    ANY,   4,    1,       BLAME_FLAKY },
    /* clang-format on */
};

static void
add(RunCount *count, Observation seen)
{
    count->runs += seen != NOT_OBSERVED;
    count->reds += seen == OBSERVED_SYMPTOM;
}

static void
count_witness(const BlameCase *blame, const SearchRun *run, Observation seen, NameCounts *counts)
{
    counts->base_ever_failed |= seen == OBSERVED_SYMPTOM;
    if (run->id <= blame->symptom->since || seen == NOT_OBSERVED)
        return;
    if (run->only != NULL && seen == OBSERVED_CLEAN &&
        (run->result->broken || run->result->timed_out)) {
        counts->base_rerun_broke = TRUE;
        return;
    }
    add(&counts->without, seen);
    if (run->only != NULL)
        add(&counts->reruns_without, seen);
    counts->base_passed_in_full |=
        run->only == NULL && seen == OBSERVED_CLEAN && counts->without.reds > 0;
}

/* Whether `name` failed with the change in a run that the ledger has since forgotten. */
static gboolean
failed_on_earlier_tree(const Search *search, const Change *change, guint check, const char *name)
{
    const Suspicion *suspicion = change->suspicion;

    return suspicion != NULL && suspicion->symptom != NULL && !suspicion->intermittent &&
           suspicion->symptom->check == check && names_have(suspicion->symptom->names, name) &&
           ledger_find(search, suspicion->lone_red_run) == NULL;
}

static NameCounts
count_runs(const BlameCase *blame, const char *name)
{
    const Search *search = blame->planner->search;
    const guint check = blame->symptom->check;
    NameCounts counts = { name };
    gboolean has_failed = FALSE;

    if (blame->tree.len == 1 &&
        failed_on_earlier_tree(search, blame->tree.changes[0], check, name)) {
        add(&counts.earlier, OBSERVED_SYMPTOM);
        has_failed = blame->tree.changes[0]->suspicion->lone_red_run != 0;
    }
    FOR_EACH (SearchRun, run, search->runs) {
        if (run->result == NULL || run->check != check || run->kind == RUN_CANARY ||
            (run->tree.len > 0 && !tree_equal(run->tree, blame->tree)))
            continue;

        Observation seen = symptom_observe(blame->symptom, name, run, blame->base);

        /* Ignore a red rerun of a name whose reruns are not to be believed. */
        if (run->only != NULL && seen == OBSERVED_SYMPTOM &&
            !symptom_can_rerun(search, blame->symptom, name))
            continue;
        if (run->kind == RUN_AS_WRITTEN)
            add(&counts.as_written, seen);
        else if (run_is_witness_for(search, run, check, blame->tree))
            count_witness(blame, run, seen, &counts);
        else if (run->tree.len > 0 && (has_failed |= seen == OBSERVED_SYMPTOM))
            add(run->only == NULL ? &counts.full : &counts.partial, seen);
    }
    return counts;
}

/* How strongly a name speaks against the changes. This is a scale, so the order matters. */
typedef enum { NEVER_SEEN, SEEN_WITHOUT, SEEN_ONCE, SEEN_AT_TIMES, SEEN_ALWAYS } Strength;

static guint
reds_of(const NameCounts *counts)
{
    return counts->full.reds + counts->partial.reds;
}

static Strength
strength_of(const NameCounts *counts)
{
    if (reds_of(counts) == 0)
        return NEVER_SEEN;
    if (counts->without.reds > 0)
        return SEEN_WITHOUT;
    if (reds_of(counts) == counts->full.runs + counts->partial.runs)
        return SEEN_ALWAYS;
    return reds_of(counts) == 1 ? SEEN_ONCE : SEEN_AT_TIMES;
}

static gboolean
is_stronger(const NameCounts *counts, const NameCounts *other)
{
    return strength_of(counts) != strength_of(other) ? strength_of(counts) > strength_of(other)
                                                     : reds_of(counts) > reds_of(other);
}

static NameCounts
strongest(const BlameCase *blame)
{
    NameCounts best = { NULL };

    FOR_EACH (char, name, blame->symptom->names) {
        NameCounts counts = count_runs(blame, name);

        if (best.name == NULL || is_stronger(&counts, &best))
            best = counts;
    }
    return best;
}

static gboolean
can_rerun(const BlameCase *blame, const char *name)
{
    return symptom_can_rerun(blame->planner->search, blame->symptom, name);
}

static void
keep_names_like(const BlameCase *blame, const NameCounts *best, Symptom *symptom)
{
    GPtrArray *kept = names_new();

    FOR_EACH (char, name, symptom->names) {
        NameCounts counts = count_runs(blame, name);

        if (strength_of(&counts) == strength_of(best) &&
            can_rerun(blame, name) == can_rerun(blame, best->name))
            g_ptr_array_add(kept, g_strdup(name));
    }
    g_ptr_array_unref(symptom->names);
    symptom->names = kept;
}

static void
want_with(const BlameCase *blame, gboolean partial, RunKind kind)
{
    landing_want(blame->planner, (SearchRun){ .check = blame->symptom->check,
                                              .tree = blame->tree,
                                              .only = partial ? blame->symptom->names : NULL,
                                              .kind = kind });
}

static gboolean
base_has(const BlameCase *blame, const char *name)
{
    return blame->base != NULL && check_outcome(blame->base->result, name) != TEST_ABSENT;
}

static void
want_witness(const BlameCase *blame, GPtrArray *only)
{
    landing_want(blame->planner, (SearchRun){ .check = blame->symptom->check,
                                              .about = blame->tree,
                                              .only = only,
                                              .kind = RUN_WITNESS });
}

static void
want_without(const BlameCase *blame, gboolean partial)
{
    g_autoptr(GPtrArray) names = names_new();

    FOR_EACH (char, name, blame->symptom->names)
        if (base_has(blame, name))
            names_add(names, name);
    want_witness(blame, partial ? names : NULL);
}

/*
 * A failing name that the target lacks is usually a new test. But it may be a file that has stopped
 * loading on the target too, and some `rerun` commands fail any name that they cannot find. So such
 * names are rerun once on the target, in a run of their own: one unknown name stops some runners.
 */
static gboolean
awaits_new_names_on_base(const BlameCase *blame)
{
    g_autoptr(GPtrArray) names = names_new();

    FOR_EACH (char, name, blame->symptom->names) {
        if (base_has(blame, name) || !can_rerun(blame, name))
            continue;

        const NameCounts counts = count_runs(blame, name);

        if (counts.reruns_without.runs == 0 && !counts.base_rerun_broke)
            names_add(names, name);
    }
    if (names->len > 0)
        want_witness(blame, names);
    return names->len > 0;
}

static gboolean
is_rerun_of(const SearchRun *run, gconstpointer name)
{
    return run->only != NULL && names_have(run->only, name);
}

/*
 * The name failed on the target, and then passed there in a full run. That is a flake, unless every
 * rerun of it fails: then the `rerun` is at fault, and only full runs count from now on.
 */
static BlameVerdict
doubt_reruns(const BlameCase *blame, const NameCounts *counts)
{
    const RunCount reruns = counts->reruns_without;

    if (reruns.reds < reruns.runs || reruns.reds < counts->without.reds)
        return BLAME_FLAKY;
    if (base_has(blame, counts->name) && reruns.reds < REDS_THAT_DISCREDIT_RERUNS) {
        want_without(blame, TRUE);
        return BLAME_OPEN;
    }
    g_hash_table_add(blame->check->suite_only, g_strdup(counts->name));
    blame->check->rerun_fails_absent |= !base_has(blame, counts->name);
    ledger_drop(blame->planner->search, is_rerun_of, counts->name);
    blame->planner->again = TRUE;
    return BLAME_OPEN;
}

static gboolean
meets(Condition condition, gboolean fact)
{
    return condition == ANY || condition == (fact ? YES : NO);
}

/* NULL for a test that may be flaky and has passed with the changes: that needs no more runs. */
static const struct Standard *
standard_for(RunCount with, gboolean maybe_flaky, gboolean cheap, gboolean alone)
{
    const Frequency failed = with.reds == with.runs ? FAILED_ALWAYS
                             : with.reds >= 2       ? FAILED_AT_TIMES
                                                    : FAILED_ONCE;

    for (const struct Standard *row = standards; row < standards + G_N_ELEMENTS(standards); row++)
        if (row->failed == failed && meets(row->maybe_flaky, maybe_flaky) &&
            meets(row->cheap, cheap) && meets(row->alone, alone))
            return row;
    return NULL;
}

/* A change that passes as it was written fails only together with what has landed since. */
static gboolean
can_try_as_written(const BlameCase *blame, const NameCounts *counts)
{
    const Change *change = blame->tree.changes[0];

    return blame->tree.len == 1 && change->outdated && change->base_was_green &&
           !blame->check->config.remote && counts->as_written.runs == 0;
}

static BlameVerdict
verdict_on_steady(const NameCounts *counts)
{
    return counts->as_written.runs > counts->as_written.reds ? BLAME_TOGETHER : BLAME_STEADY;
}

/* Asks for the next runs that the standard lacks, and returns FALSE if it lacks none. */
static gboolean
wants_more_runs(const BlameCase *blame, const NameCounts *counts, const struct Standard *standard,
                guint runs_with, gboolean reruns, gboolean cheap)
{
    /* If only reruns failed, the `rerun` may be at fault, so one must pass on the target. */
    const gboolean unmatched = reruns && counts->full.reds == 0 &&
                               counts->reruns_without.runs == 0 && !counts->base_rerun_broke;
    /* A test that the target lacks needs only the witness of awaits_new_names_on_base(). */
    const gboolean needs_without = (unmatched || counts->without.runs < standard->without) &&
                                   (!reruns || base_has(blame, counts->name));
    const gboolean seen_here = counts->full.runs + counts->partial.runs > 0;
    const gboolean needs_with = runs_with < standard->with || !seen_here;
    /*
     * If runs are cheap, it is tried as written once the standard is met. If they are costly, it is
     * tried as written only in place of a repeat that the standard needs anyway.
     */
    const gboolean as_written = standard->verdict == BLAME_STEADY && seen_here &&
                                can_try_as_written(blame, counts) &&
                                (cheap ? !needs_with : needs_with);

    /* The witness goes between two reds, so an outage that spans both is seen on the target too. */
    if (needs_without)
        want_without(blame, reruns && !counts->base_rerun_broke);
    if (needs_with || as_written)
        want_with(blame, reruns, as_written ? RUN_AS_WRITTEN : RUN_REPEAT);
    return needs_without || needs_with || as_written;
}

static BlameVerdict
weigh(const BlameCase *blame, const NameCounts *counts, gboolean reruns)
{
    const gboolean cheap =
        reruns || symptom_has_cheap_check(blame->planner->search, blame->symptom);
    const gboolean maybe_flaky =
        counts->base_ever_failed || g_hash_table_contains(blame->check->flaky, counts->name);
    const guint elsewhere = counts->earlier.reds + counts->as_written.reds;
    const RunCount with = { counts->full.runs + elsewhere + (reruns ? counts->partial.runs : 0),
                            counts->full.reds + elsewhere + (reruns ? counts->partial.reds : 0) };
    const struct Standard *standard = standard_for(with, maybe_flaky, cheap, blame->tree.len == 1);

    if (!cheap && blame->tree.len > 1)
        return BLAME_TOO_COSTLY;
    if (standard == NULL)
        return BLAME_FLAKY;
    if (wants_more_runs(blame, counts, standard, with.runs, reruns, cheap))
        return BLAME_OPEN;
    return standard->verdict == BLAME_STEADY ? verdict_on_steady(counts) : standard->verdict;
}

static BlameVerdict
decide_for(const BlameCase *blame, const NameCounts *counts)
{
    const gboolean passes_by_itself = counts->partial.runs > 0 && counts->partial.reds == 0;

    if (counts->base_passed_in_full)
        return doubt_reruns(blame, counts);
    if (counts->without.reds >
        0) { /* It fails on the target too. Only a full run there can excuse it. */
        want_without(blame, FALSE);
        return BLAME_OPEN;
    }
    /* A test that fails in the suite and passes by itself may depend on the order of tests. */
    if (passes_by_itself && counts->full.runs < 2) {
        want_with(blame, FALSE, RUN_REPEAT);
        return BLAME_OPEN;
    }
    if (passes_by_itself && counts->full.reds >= 2)
        g_hash_table_add(blame->check->suite_only, g_strdup(counts->name));
    return weigh(blame, counts, can_rerun(blame, counts->name));
}

static BlameCase
case_of(Planner *planner, Tree tree, const Symptom *symptom)
{
    const Search *search = planner->search;

    return (BlameCase){ planner, tree, symptom, ledger_base(search, symptom->check, tree),
                        &search->checks[symptom->check] };
}

BlameVerdict
blame_try_as_written(Planner *planner, Tree alone, const Symptom *symptom)
{
    const BlameCase blame = case_of(planner, alone, symptom);
    const NameCounts counts = count_runs(&blame, symptom->names->pdata[0]);

    if (!can_try_as_written(&blame, &counts))
        return verdict_on_steady(&counts);
    want_with(&blame, FALSE, RUN_AS_WRITTEN);
    return BLAME_OPEN;
}

BlameVerdict
blame_decide(Planner *planner, Tree tree, Symptom *symptom)
{
    const BlameCase blame = case_of(planner, tree, symptom);

    if (run_is_blocking(blame.base))
        return BLAME_RED_BASE;
    if (awaits_new_names_on_base(&blame))
        return BLAME_OPEN;

    const NameCounts best = strongest(&blame);
    const BlameVerdict verdict = decide_for(&blame, &best);

    if (verdict != BLAME_OPEN && verdict != BLAME_TOO_COSTLY)
        keep_names_like(&blame, &best, symptom);
    return verdict;
}

static void
forget_reds(Search *search, Tree tree, guint check)
{
    for (guint i = search->runs->len; i-- > 0;) {
        SearchRun *run = search->runs->pdata[i];

        if (!run_is_on(run, check, tree))
            continue;

        g_autoptr(Symptom) symptom = run->only == NULL ? symptom_from(search, run) : NULL;

        if (run->only != NULL || symptom != NULL)
            g_ptr_array_remove_index(search->runs, i);
    }
}

void
blame_on_flake(Planner *planner, Tree tree, const Symptom *symptom)
{
    Search *search = planner->search;
    Change *first = tree.changes[0];
    Finding *finding =
        planner_add_finding(planner, GATE_RUN__CAUSE__FLAKY, tree, symptom,
                            evidence_summary(search, symptom, "is flaky"),
                            evidence_of_runs(search, symptom, tree, first->suspicion));

    FOR_EACH (char, name, symptom->names)
        search_note_flaky(search, finding->check, name);
    forget_reds(search, tree, symptom->check);
    g_clear_pointer(&first->suspicion, suspicion_free);
    for (guint i = 0; i < tree.len; i++)
        tree.changes[i]->flakes++;
    if (tree.len == 1 && first->flakes >= FLAKES_IN_ALL) {
        finding->kind = FINDING_NO_GREEN;
        ledger_remove(search, first);
    }
    planner->again = TRUE;
}
