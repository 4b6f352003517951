/*
 * The batch: all changes that nothing speaks against, oldest first. Only prefixes of it are run. So
 * a green prefix can land at once, and what is known about the longer prefixes stays true
 * afterwards.
 *
 * batch_plan() finds the shortest red prefix, and goes on by its length:
 * - None is red: run a longer prefix.
 * - One change: that change is tried alone, or deferred if a repeat would cost too much.
 * - More: bisect for the failing tests if that is cheap. Otherwise cut it with full runs.
 */
#include "search/bisect.h"
#include "search/blame.h"
#include "search/landing.h"
#include "search/suspects.h"

#define REDS_THAT_DOUBT_TARGET 2

/* The chance that the first `count` changes are all good. */
static double
chance_of_green(double risk, guint count)
{
    double chance = 1;

    while (count-- > 0)
        chance *= 1 - risk;
    return chance;
}

/* The length, from 1 to `most`, whose chance of being green is nearest to `wanted`. */
static guint
length_with_chance(double risk, double wanted, guint most)
{
    double chance = 1 - risk;
    guint length = 1;

    for (; length < most && chance - wanted > wanted - chance * (1 - risk); length++)
        chance *= 1 - risk;
    return length;
}

/*
 * With reruns a red batch is cheap to search, so everything goes in. Without them, a run tells us
 * most when it is as likely to be green as red.
 */
static guint
batch_size(const Search *search, guint waiting)
{
    g_autofree guint *order = planner_check_order(search);

    if (search->n_checks == 0 || search->checks[order[search->n_checks - 1]].config.can_rerun)
        return waiting;
    return length_with_chance(ledger_risk(search), 0.5, waiting);
}

/* Cuts a red tree so that its first bad change is as likely to be in any one part. */
static void
cut(Planner *planner, Tree red)
{
    const double risk = ledger_risk(planner->search);
    const double chance_of_red = 1 - chance_of_green(risk, red.len);

    for (guint i = 1; i <= planner->slots; i++) {
        double wanted = 1 - chance_of_red * i / (planner->slots + 1);

        landing_pursue(planner, tree_prefix(red, length_with_chance(risk, wanted, red.len - 1)),
                       RUN_CUT);
    }
}

static void
set_all_aside(Planner *planner, Tree tree, const Symptom *symptom)
{
    for (guint i = 0; i < tree.len; i++)
        suspects_set_aside(planner->search, tree.changes[i], symptom)->intermittent = TRUE;
    planner->again = TRUE;
}

static gboolean
is_cheap_to_probe(const Search *search, const Symptom *symptom)
{
    return symptom_can_rerun(search, symptom, symptom->names->pdata[0]) ||
           symptom_has_cheap_check(search, symptom);
}

/* Returns FALSE if there is no cheap way, and the batch must be cut with full runs. */
static gboolean
search_cheaply(Planner *planner, Tree red, Symptom *symptom)
{
    if (symptom->kind == SYMPTOM_WHOLE && bisect_build_break(planner, red, symptom))
        return TRUE;
    if (symptom->kind == SYMPTOM_LOSES && !is_cheap_to_probe(planner->search, symptom))
        return FALSE;

    BlameVerdict verdict =
        symptom->kind == SYMPTOM_LOSES ? BLAME_STEADY : blame_decide(planner, red, symptom);

    /*
     * New tests that `rerun` cannot find are bisected with full runs, each of which shows them all.
     */
    if (verdict == BLAME_TOO_COSTLY && symptom->kind == SYMPTOM_FAILS &&
        planner->search->checks[symptom->check].rerun_fails_absent)
        verdict = BLAME_STEADY;
    if (verdict == BLAME_STEADY)
        bisect_for_suspects(planner, red, symptom);
    else if (verdict == BLAME_FLAKY)
        blame_on_flake(planner, red, symptom);
    else if (verdict == BLAME_INTERMITTENT || verdict == BLAME_RED_BASE)
        set_all_aside(planner, red, symptom);
    return verdict != BLAME_TOO_COSTLY;
}

static guint
count_runs_on(const Search *search, Tree tree, guint check)
{
    guint count = 0;

    FOR_EACH (SearchRun, run, search->runs)
        count += run->check == check && tree_equal(run->tree, tree);
    return count;
}

/* When change after change is red by itself, the target is the likelier cause. */
static gboolean
doubts_target(const Search *search)
{
    guint unwitnessed = 0;

    FOR_EACH (Change, change, search->queue)
        unwitnessed += suspects_lacks_witness(search, change->suspicion);
    return unwitnessed >= REDS_THAT_DOUBT_TARGET;
}

/* The first change of the batch is red by itself. */
static void
try_first(Planner *planner, Tree batch, const Symptom *symptom)
{
    Search *search = planner->search;
    const Tree alone = tree_prefix(batch, 1);

    if (batch.len > 1 && symptom->kind != SYMPTOM_LOSES && !is_cheap_to_probe(search, symptom) &&
        !search->checks[symptom->check].config.reads_changed && !doubts_target(search) &&
        count_runs_on(search, alone, symptom->check) == 1) {
        suspects_defer(search, alone, symptom);
        planner->again = TRUE;
        return;
    }

    const guint blocked = planner->plan->blocked->len;

    suspects_try_alone(planner, alone);
    if (!planner->again && planner->plan->blocked->len > blocked) { /* Let the rest go past it. */
        suspects_set_aside(search, alone.changes[0], NULL);
        planner->again = TRUE;
    }
}

/* With slots to spare, longer prefixes are run in the hope that the shorter ones pass. */
static void
extend(Planner *planner, Tree batch, guint tested)
{
    if (tested == 0 && bisect_survivors(planner, batch))
        return;
    for (guint i = 0; i < planner->slots && tested < batch.len; i++) {
        tested += batch_size(planner->search, batch.len - tested);
        landing_pursue(planner, tree_prefix(batch, tested), RUN_BATCH);
    }
}

/* For each length, whether that prefix has had, or is having, a full run that could land it. */
static gboolean *
find_candidates(const Search *search, Tree batch)
{
    gboolean *is_candidate = g_new0(gboolean, batch.len + 1);

    FOR_EACH (SearchRun, run, search->runs)
        if (run->only == NULL && run->kind != RUN_PROBE && tree_starts_with(batch, run->tree))
            is_candidate[run->tree.len] = TRUE;
    return is_candidate;
}

void
batch_plan(Planner *planner, Tree batch)
{
    g_autofree gboolean *is_candidate = find_candidates(planner->search, batch);
    g_autoptr(Symptom) symptom = NULL;
    guint green = 0, open = 0,
          red = 0; /* the longest green and open prefix, and the shortest red */

    for (guint len = 1; len <= batch.len && red == 0; len++) {
        if (!is_candidate[len])
            continue;

        TreeStatus status = landing_status(planner->search, tree_prefix(batch, len), &symptom);

        *(status == TREE_RED ? &red : status == TREE_GREEN ? &green : &open) = len;
    }
    if (green > 0) {
        landing_pursue(planner, tree_prefix(batch, green), RUN_BATCH);
        return;
    }
    for (guint len = 1; len <= open; len++)
        if (is_candidate[len])
            landing_pursue(planner, tree_prefix(batch, len), RUN_BATCH);
    if (red == 0)
        extend(planner, batch, open);
    else if (red == 1)
        try_first(planner, batch, symptom);
    else if (open == 0 && !search_cheaply(planner, tree_prefix(batch, red), symptom))
        cut(planner, tree_prefix(batch, red));
}
