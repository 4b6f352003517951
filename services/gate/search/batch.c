/*
 * The changes that nothing speaks against, oldest first. Only prefixes of the batch are run, so a
 * green one lands at once and what is known of the longer ones stays true.
 */
#include "search/hunt.h"
#include "search/suspects.h"
#include "search/trial.h"

/* Each member of a batch with an intermittent failure is rerun alone this many times. */
#define LOOKS_FOR_INTERMITTENT 6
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

/* With reruns a red batch is cheap to search. Without, a run tells most when it is an even bet. */
static guint
batch_size(const Search *search, guint waiting)
{
    g_autofree guint *order = planner_check_order(search);

    if (search->n_checks == 0 || search->checks[order[search->n_checks - 1]].is.can_rerun)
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

        planner_pursue(planner, tree_prefix(red, length_with_chance(risk, wanted, red.len - 1)),
                       "search");
    }
}

static void
set_all_aside(Planner *planner, Tree tree, const Charge *charge)
{
    for (guint i = 0; i < tree.len; i++)
        suspects_set_aside(planner->search, tree.changes[i], charge)->looks =
            LOOKS_FOR_INTERMITTENT;
    planner->again = TRUE;
}

static gboolean
is_cheap_to_probe(const Search *search, const Charge *charge)
{
    return charge_can_rerun(search, charge, charge->names->pdata[0]) ||
           charge_has_cheap_check(search, charge);
}

/* Returns FALSE if it is left to cuts, by full runs of every check. */
static gboolean
search_cheaply(Planner *planner, Tree red, Charge *charge)
{
    if (charge->kind == CHARGE_WHOLE && hunt_build_break(planner, red, charge))
        return TRUE;
    if (charge->kind == CHARGE_LOSES && !is_cheap_to_probe(planner->search, charge))
        return FALSE;

    Ruling ruling = charge->kind == CHARGE_LOSES ? RULING_STEADY : trial_hold(planner, red, charge);

    /* A full run of a prefix shows which of the new tests it holds: it serves them all at once. */
    if (ruling == RULING_TOO_DEAR && charge->kind == CHARGE_FAILS &&
        planner->search->checks[charge->check].fails_unknown)
        ruling = RULING_STEADY;
    if (ruling == RULING_STEADY)
        hunt_suspects(planner, red, charge);
    else if (ruling == RULING_FLAKY)
        trial_dismiss(planner, red, charge);
    else if (ruling == RULING_INTERMITTENT || ruling == RULING_RED_BASE)
        set_all_aside(planner, red, charge);
    return ruling != RULING_TOO_DEAR;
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

static void
try_first(Planner *planner, Tree batch, const Charge *charge)
{
    Search *search = planner->search;
    const Tree alone = tree_prefix(batch, 1);

    if (batch.len > 1 && charge->kind != CHARGE_LOSES && !is_cheap_to_probe(search, charge) &&
        !search->checks[charge->check].is.reads_changed && !doubts_target(search) &&
        count_runs_on(search, alone, charge->check) == 1) {
        suspects_adjourn(search, alone, charge);
        planner->again = TRUE;
        return;
    }

    const guint held = planner->plan->held->len;

    suspects_try_alone(planner, alone);
    if (!planner->again && planner->plan->held->len > held) { /* It must not hold up the rest. */
        suspects_set_aside(search, alone.changes[0], NULL);
        planner->again = TRUE;
    }
}

/* With slots to spare, longer prefixes are run in the hope that the shorter ones pass. */
static void
extend(Planner *planner, Tree batch, guint tested)
{
    if (tested == 0 && hunt_again(planner, batch))
        return;
    for (guint i = 0; i < planner->slots && tested < batch.len; i++) {
        tested += batch_size(planner->search, batch.len - tested);
        planner_pursue(planner, tree_prefix(batch, tested), SEARCH_BATCH);
    }
}

/* For each length, whether that prefix has been put to a full run in order to land. */
static gboolean *
find_candidates(const Search *search, Tree batch)
{
    gboolean *is_candidate = g_new0(gboolean, batch.len + 1);

    FOR_EACH (SearchRun, run, search->runs)
        if (run->only == NULL && !run->is_probe && tree_starts_with(batch, run->tree))
            is_candidate[run->tree.len] = TRUE;
    return is_candidate;
}

void
batch_plan(Planner *planner, Tree batch)
{
    g_autofree gboolean *is_candidate = find_candidates(planner->search, batch);
    g_autoptr(Charge) charge = NULL;
    guint green = 0, open = 0, red = 0;

    for (guint len = 1; len <= batch.len && red == 0; len++) {
        if (!is_candidate[len])
            continue;

        Standing standing = planner_standing(planner->search, tree_prefix(batch, len), &charge);

        *(standing == STANDING_RED ? &red : standing == STANDING_GREEN ? &green : &open) = len;
    }
    if (green > 0) {
        planner_pursue(planner, tree_prefix(batch, green), SEARCH_BATCH);
        return;
    }
    for (guint len = 1; len <= open; len++)
        if (is_candidate[len])
            planner_pursue(planner, tree_prefix(batch, len), SEARCH_BATCH);
    if (red == 0)
        extend(planner, batch, open);
    else if (red == 1)
        try_first(planner, batch, charge);
    else if (open == 0 && !search_cheaply(planner, tree_prefix(batch, red), charge))
        cut(planner, tree_prefix(batch, red));
}
