#include "search/planner.h"

#include "base/list.h"
#include "search/canary.h"

static gboolean
is_same_work(const SearchRun *a, const SearchRun *b, const Search *search)
{
    return a->check == b->check && a->as_written == b->as_written && a->sabotage == b->sabotage &&
           (a->only == NULL) == (b->only == NULL) && tree_equal(a->tree, b->tree) &&
           (!search->checks[a->check].is.reads_changed || tree_equal(a->about, b->about));
}

static void
want_local(Planner *planner, SearchRun run)
{
    GPtrArray *names = run.only;
    SearchRun *kept = NULL;

    planner->waits = TRUE;
    FOR_EACH (SearchRun, started, planner->search->runs)
        if (started->result == NULL && is_same_work(started, &run, planner->search))
            return;
    for (guint i = 0; i < planner->wanted->len; i++)
        if (is_same_work(&g_array_index(planner->wanted, SearchRun, i), &run, planner->search))
            kept = &g_array_index(planner->wanted, SearchRun, i);
    if (kept == NULL) {
        run.only = names != NULL ? names_new() : NULL;
        g_array_append_val(planner->wanted, run);
        kept = &run;
    }
    if (names != NULL)
        FOR_EACH (char, name, names)
            names_add(kept->only, name);
}

void
planner_want(Planner *planner, SearchRun run)
{
    if (planner->search->checks[run.check].is.remote && run.tree.len > 0)
        planner_pursue(planner, run.tree, run.purpose);
    else
        want_local(planner, run);
}

GPtrArray *
planner_view(Planner *planner)
{
    GPtrArray *view = g_ptr_array_new();

    g_ptr_array_add(planner->views, view);
    return view;
}

static int
compare_cost(gconstpointer a, gconstpointer b, gpointer checks)
{
    const Check *one = (Check *)checks + *(const guint *)a;
    const Check *other = (Check *)checks + *(const guint *)b;

    if (one->is.remote != other->is.remote)
        return one->is.remote - other->is.remote;
    return COMPARE(one->cost_ms, other->cost_ms);
}

guint *
planner_check_order(const Search *search)
{
    guint *order = g_new(guint, search->n_checks + 1);

    for (guint i = 0; i < search->n_checks; i++)
        order[i] = i;
    g_qsort_with_data(order, (int)search->n_checks, sizeof *order, compare_cost, search->checks);
    return order;
}

static SearchRun *
first_full_run(const Search *search, guint check, Tree tree)
{
    FOR_EACH (SearchRun, run, search->runs)
        if (run->only == NULL && run_is_on(run, check, tree))
            return run;
    return NULL;
}

Standing
planner_standing(const Search *search, Tree tree, Charge **out_charge)
{
    g_autofree guint *order = planner_check_order(search);
    Standing standing = STANDING_GREEN;

    for (guint i = 0; i < search->n_checks; i++) {
        gboolean passed = search->checks[order[i]].is.remote;

        FOR_EACH (SearchRun, run, search->runs) {
            if (run->only != NULL || !run_is_on(run, order[i], tree))
                continue;
            if (charge_needs_base(search, run)) {
                standing = STANDING_OPEN;
                continue;
            }
            *out_charge = charge_from(search, run);
            if (*out_charge != NULL)
                return STANDING_RED;
            passed = TRUE;
        }
        if (!passed)
            standing = STANDING_OPEN;
    }
    return standing;
}

/* The one place that proposes a landing, so it trusts no caller about the tree's runs. */
static gboolean
is_cleared(Planner *planner, Tree tree)
{
    const Search *search = planner->search;

    FOR_EACH (SearchRun, run, search->runs) {
        if (run->only == NULL && !search->checks[run->check].is.remote &&
            run_is_on(run, run->check, tree)) {
            g_autoptr(Charge) charge = charge_from(search, run);

            if (charge == NULL)
                continue;
            planner->again |= run->is_probe; /* A red probe counts, now that the tree is to land. */
            run->is_probe = FALSE;
            return FALSE;
        }
    }
    return TRUE;
}

void
planner_pursue(Planner *planner, Tree tree, const char *purpose)
{
    const Search *search = planner->search;
    g_autofree guint *order = planner_check_order(search);

    for (guint i = 0; i < search->n_checks && !search->checks[order[i]].is.remote; i++) {
        const SearchRun *run = first_full_run(search, order[i], tree);

        if (run == NULL) {
            want_local(planner, (SearchRun){ .check = order[i], .tree = tree, .purpose = purpose });
            continue;
        }
        FOR_EACH (SearchRun, done, search->runs)
            if (done->only == NULL && run_is_on(done, order[i], tree) &&
                charge_needs_base(search, done))
                want_local(planner,
                           (SearchRun){ .check = order[i], .about = tree, .purpose = "witness" });
    }
    if (planner->waits || !is_cleared(planner, tree) || !canary_clears(planner, tree))
        return;
    for (guint i = 0; i < tree.len; i++)
        g_ptr_array_add(planner->plan->land, tree.changes[i]);
    planner->waits = TRUE;
}

Finding *
planner_find(Planner *planner, GateRun__Cause cause, Tree tree, const Charge *charge, char *summary,
             Evidence evidence)
{
    Finding *finding = g_new0(Finding, 1);

    finding->cause = cause;
    finding->check = planner->search->checks[charge->check].is.name;
    finding->tasks = tree_ids(tree);
    finding->tests = g_ptr_array_ref(charge->names);
    finding->summary = summary;
    finding->evidence = evidence;
    g_ptr_array_add(planner->plan->findings, finding);
    return finding;
}
