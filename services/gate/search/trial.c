#include "search/trial.h"

#include "check/result.h"
#include "search/evidence.h"
#include "search/suspects.h"

#define REDS_THAT_DISCREDIT_RERUNS 4

typedef struct {
    guint runs, reds;
} Count;

typedef struct {
    const char *name;
    Count full, partial; /* with the changes, from the first red on */
    Count earlier;       /* with the change, on trees that are gone */
    Count as_written;
    Count without;
    Count reruns_without;         /* those of them that were reruns */
    gboolean base_passed_in_full; /* after it had failed */
    gboolean base_ever_failed;
    gboolean base_rerun_broke;
} Tally;

typedef struct {
    Planner *planner;
    Tree tree;
    const Charge *charge;
    const SearchRun *base;
    Check *check;
} Trial;

/* How many runs a ruling takes. */
typedef struct {
    guint with, without;
} Standard;

static void
add(Count *count, Sign sign)
{
    count->runs += sign != SIGN_NONE;
    count->reds += sign == SIGN_SHOWS;
}

static void
count_witness(const Trial *trial, const SearchRun *run, Sign sign, Tally *tally)
{
    tally->base_ever_failed |= sign == SIGN_SHOWS;
    if (run->id <= trial->charge->since || sign == SIGN_NONE)
        return;
    if (run->only != NULL && sign == SIGN_CLEAN &&
        (run->result->broken || run->result->timed_out)) {
        tally->base_rerun_broke = TRUE;
        return;
    }
    add(&tally->without, sign);
    if (run->only != NULL)
        add(&tally->reruns_without, sign);
    tally->base_passed_in_full |=
        run->only == NULL && sign == SIGN_CLEAN && tally->without.reds > 0;
}

static Tally
tally_up(const Trial *trial, const char *name)
{
    const Search *search = trial->planner->search;
    const guint check = trial->charge->check;
    Tally tally = { name };
    gboolean accused = FALSE;

    if (trial->tree.len == 1 && suspects_earlier_red(search, trial->tree.changes[0], check, name)) {
        add(&tally.earlier, SIGN_SHOWS);
        accused = trial->tree.changes[0]->suspicion->seen_alone != 0;
    }
    FOR_EACH (SearchRun, run, search->runs) {
        if (run->result == NULL || run->check != check || run->sabotage ||
            (run->tree.len > 0 && !tree_equal(run->tree, trial->tree)))
            continue;

        Sign sign = charge_sign(trial->charge, name, run, trial->base);

        /* A name may have been rerun along with others, or before the `rerun` was found out. */
        if (run->only != NULL && sign == SIGN_SHOWS &&
            !charge_can_rerun(search, trial->charge, name))
            continue;
        if (run->as_written)
            add(&tally.as_written, sign);
        else if (run_is_witness_for(search, run, check, trial->tree))
            count_witness(trial, run, sign, &tally);
        else if (run->tree.len > 0 && (accused |= sign == SIGN_SHOWS))
            add(run->only == NULL ? &tally.full : &tally.partial, sign);
    }
    return tally;
}

/* How well a name speaks against the changes, from least to most. */
typedef enum { NEVER_SEEN, SEEN_WITHOUT, SEEN_ONCE, SEEN_AT_TIMES, SEEN_ALWAYS } Strength;

static guint
reds_of(const Tally *tally)
{
    return tally->full.reds + tally->partial.reds;
}

static Strength
strength_of(const Tally *tally)
{
    if (reds_of(tally) == 0)
        return NEVER_SEEN;
    if (tally->without.reds > 0)
        return SEEN_WITHOUT;
    if (reds_of(tally) == tally->full.runs + tally->partial.runs)
        return SEEN_ALWAYS;
    return reds_of(tally) == 1 ? SEEN_ONCE : SEEN_AT_TIMES;
}

static gboolean
is_stronger(const Tally *tally, const Tally *other)
{
    return strength_of(tally) != strength_of(other) ? strength_of(tally) > strength_of(other)
                                                    : reds_of(tally) > reds_of(other);
}

static Tally
strongest(const Trial *trial)
{
    Tally best = { NULL };

    FOR_EACH (char, name, trial->charge->names) {
        Tally tally = tally_up(trial, name);

        if (best.name == NULL || is_stronger(&tally, &best))
            best = tally;
    }
    return best;
}

static gboolean
can_rerun(const Trial *trial, const char *name)
{
    return charge_can_rerun(trial->planner->search, trial->charge, name);
}

static void
keep_names_like(const Trial *trial, const Tally *best, Charge *charge)
{
    GPtrArray *kept = names_new();

    FOR_EACH (char, name, charge->names) {
        Tally tally = tally_up(trial, name);

        if (strength_of(&tally) == strength_of(best) &&
            can_rerun(trial, name) == can_rerun(trial, best->name))
            g_ptr_array_add(kept, g_strdup(name));
    }
    g_ptr_array_unref(charge->names);
    charge->names = kept;
}

static void
want_with(const Trial *trial, gboolean partial, gboolean as_written)
{
    planner_want(trial->planner, (SearchRun){ .check = trial->charge->check,
                                              .tree = trial->tree,
                                              .as_written = as_written,
                                              .only = partial ? trial->charge->names : NULL,
                                              .purpose = as_written ? "as written" : "repeat" });
}

static gboolean
base_has(const Trial *trial, const char *name)
{
    return trial->base != NULL && check_outcome(trial->base->result, name) != TEST_ABSENT;
}

static void
want_witness(const Trial *trial, GPtrArray *only)
{
    planner_want(trial->planner, (SearchRun){ .check = trial->charge->check,
                                              .about = trial->tree,
                                              .only = only,
                                              .purpose = "witness" });
}

static void
want_without(const Trial *trial, gboolean partial)
{
    g_autoptr(GPtrArray) names = names_new();

    FOR_EACH (char, name, trial->charge->names)
        if (base_has(trial, name))
            names_add(names, name);
    want_witness(trial, partial ? names : NULL);
}

/*
 * A name that the target lacked may be no new test but a file that has stopped loading everywhere,
 * and a `rerun` may fail any name that it cannot find. They get a run of their own, since some
 * runners refuse to start for one wrong name.
 */
static gboolean
awaits_new_names_on_base(const Trial *trial)
{
    g_autoptr(GPtrArray) names = names_new();

    FOR_EACH (char, name, trial->charge->names) {
        if (base_has(trial, name) || !can_rerun(trial, name))
            continue;

        const Tally tally = tally_up(trial, name);

        if (tally.reruns_without.runs == 0 && !tally.base_rerun_broke)
            names_add(names, name);
    }
    if (names->len > 0)
        want_witness(trial, names);
    return names->len > 0;
}

static gboolean
is_rerun_of(const SearchRun *run, gconstpointer name)
{
    return run->only != NULL && names_have(run->only, name);
}

/* It failed on the target, but not in a full run there: a flake, or a `rerun` that cannot pass. */
static Ruling
doubt_reruns(const Trial *trial, const Tally *tally)
{
    const Count reruns = tally->reruns_without;

    if (reruns.reds < reruns.runs || reruns.reds < tally->without.reds)
        return RULING_FLAKY;
    if (base_has(trial, tally->name) && reruns.reds < REDS_THAT_DISCREDIT_RERUNS) {
        want_without(trial, TRUE);
        return RULING_OPEN;
    }
    g_hash_table_add(trial->check->suite_only, g_strdup(tally->name));
    trial->check->fails_unknown |= !base_has(trial, tally->name);
    ledger_drop(trial->planner->search, is_rerun_of, tally->name);
    trial->planner->again = TRUE;
    return RULING_OPEN;
}

static Standard
standard_for(Count with, gboolean cheap, gboolean alone, gboolean wary)
{
    if (with.reds == with.runs && wary)
        return (Standard){ 5, 5 };
    if (with.reds == with.runs)
        return cheap && alone ? (Standard){ 3, 2 } : (Standard){ 2, 1 };
    if (with.reds >= 2) /* A flake of the target's would look the same, so look hard for one. */
        return (Standard){ 0, cheap ? 12 : 6 };
    return (Standard){ cheap ? 6 : 4, 1 };
}

/* A change that passes as it was written fails only together with what has landed since. */
static gboolean
can_try_as_written(const Trial *trial, const Tally *tally)
{
    const Change *change = trial->tree.changes[0];

    return trial->tree.len == 1 && change->outdated && change->sound_origin &&
           !trial->check->is.remote && tally->as_written.runs == 0;
}

static Ruling
ruling_on_steady(const Tally *tally)
{
    return tally->as_written.runs > tally->as_written.reds ? RULING_TOGETHER : RULING_STEADY;
}

static Ruling
weigh(const Trial *trial, const Tally *tally, gboolean reruns)
{
    const gboolean cheap = reruns || charge_has_cheap_check(trial->planner->search, trial->charge);
    const gboolean wary =
        tally->base_ever_failed || g_hash_table_contains(trial->check->flaky, tally->name);
    const guint elsewhere = tally->earlier.reds + tally->as_written.reds;
    const Count with = { tally->full.runs + elsewhere + (reruns ? tally->partial.runs : 0),
                         tally->full.reds + elsewhere + (reruns ? tally->partial.reds : 0) };
    const gboolean steady = with.reds == with.runs;
    const Standard standard = standard_for(with, cheap, trial->tree.len == 1, wary);
    /* If only reruns speak against it, one must pass on the target: the `rerun` may be at fault. */
    const gboolean unmatched = reruns && tally->full.reds == 0 && tally->reruns_without.runs == 0 &&
                               !tally->base_rerun_broke;
    /* One rerun is witness enough that the target still has no such test. */
    const gboolean needs_without = (unmatched || tally->without.runs < standard.without) &&
                                   (!reruns || base_has(trial, tally->name));
    const gboolean seen_here = tally->full.runs + tally->partial.runs > 0;
    const gboolean needs_with = with.runs < standard.with || !seen_here;
    const gboolean as_written = steady && seen_here && can_try_as_written(trial, tally);

    if (!cheap && trial->tree.len > 1)
        return RULING_TOO_DEAR;
    if (!steady && wary)
        return RULING_FLAKY;
    /* The witness goes between the reds, so that an outage which spans them is seen without it. */
    if (needs_without)
        want_without(trial, reruns && !tally->base_rerun_broke);
    /* Where runs are dear, it is tried as written only in place of a repeat. */
    if (needs_with || (as_written && cheap))
        want_with(trial, reruns, as_written && (cheap ? !needs_with : TRUE));
    if (needs_with || needs_without || (as_written && cheap))
        return RULING_OPEN;
    if (!steady)
        return with.reds >= 2 ? RULING_INTERMITTENT : RULING_FLAKY;
    return ruling_on_steady(tally);
}

static Ruling
rule(const Trial *trial, const Tally *tally)
{
    const gboolean passes_by_itself = tally->partial.runs > 0 && tally->partial.reds == 0;

    if (tally->base_passed_in_full)
        return doubt_reruns(trial, tally);
    if (tally->without.reds > 0) { /* The clock, perhaps: only a full run can excuse it. */
        want_without(trial, FALSE);
        return RULING_OPEN;
    }
    if (passes_by_itself && tally->full.runs < 2) {
        want_with(trial, FALSE, FALSE);
        return RULING_OPEN;
    }
    if (passes_by_itself && tally->full.reds >= 2)
        g_hash_table_add(trial->check->suite_only, g_strdup(tally->name));
    return weigh(trial, tally, can_rerun(trial, tally->name));
}

static Trial
trial_of(Planner *planner, Tree tree, const Charge *charge)
{
    const Search *search = planner->search;

    return (Trial){ planner, tree, charge, ledger_base(search, charge->check, tree),
                    &search->checks[charge->check] };
}

Ruling
trial_as_written(Planner *planner, Tree alone, const Charge *charge)
{
    const Trial trial = trial_of(planner, alone, charge);
    const Tally tally = tally_up(&trial, charge->names->pdata[0]);

    if (!can_try_as_written(&trial, &tally))
        return ruling_on_steady(&tally);
    want_with(&trial, FALSE, TRUE);
    return RULING_OPEN;
}

Ruling
trial_hold(Planner *planner, Tree tree, Charge *charge)
{
    const Trial trial = trial_of(planner, tree, charge);

    if (run_is_blocking(trial.base))
        return RULING_RED_BASE;
    if (awaits_new_names_on_base(&trial))
        return RULING_OPEN;

    const Tally best = strongest(&trial);
    const Ruling ruling = rule(&trial, &best);

    if (ruling != RULING_OPEN && ruling != RULING_TOO_DEAR)
        keep_names_like(&trial, &best, charge);
    return ruling;
}

static void
forget_reds(Search *search, Tree tree, guint check)
{
    for (guint i = search->runs->len; i-- > 0;) {
        SearchRun *run = search->runs->pdata[i];

        if (!run_is_on(run, check, tree))
            continue;

        g_autoptr(Charge) charge = run->only == NULL ? charge_from(search, run) : NULL;

        if (run->only != NULL || charge != NULL)
            g_ptr_array_remove_index(search->runs, i);
    }
}

void
trial_dismiss(Planner *planner, Tree tree, const Charge *charge)
{
    Search *search = planner->search;
    Change *first = tree.changes[0];
    Finding *finding = planner_find(planner, GATE_RUN__CAUSE__FLAKY, tree, charge,
                                    evidence_summary(search, charge, "is flaky"),
                                    evidence_of_runs(search, charge, tree, first->suspicion));

    FOR_EACH (char, name, charge->names)
        search_note_flaky(search, finding->check, name);
    forget_reds(search, tree, charge->check);
    g_clear_pointer(&first->suspicion, suspicion_free);
    for (guint i = 0; i < tree.len; i++)
        tree.changes[i]->setbacks++;
    if (tree.len == 1 && first->setbacks >= SETBACKS_IN_ALL) {
        finding->kind = FINDING_NO_GREEN;
        ledger_remove(search, first);
    }
    planner->again = TRUE;
}
