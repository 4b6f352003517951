#include "search/planner.h"

#include "base/list.h"

static gboolean
is_same_work(const SearchRun *a, const SearchRun *b, const Search *search)
{
    return a->check == b->check && (a->kind == b->kind || (run_is_plain(a) && run_is_plain(b))) &&
           (a->only == NULL) == (b->only == NULL) && tree_equal(a->tree, b->tree) &&
           (!search->checks[a->check].config.reads_changed || tree_equal(a->about, b->about));
}

void
planner_want(Planner *planner, SearchRun run)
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
    const CheckState *one = (CheckState *)checks + *(const guint *)a;
    const CheckState *other = (CheckState *)checks + *(const guint *)b;

    if (one->config.remote != other->config.remote)
        return one->config.remote - other->config.remote;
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

Finding *
planner_add_finding(Planner *planner, GateRun__Cause cause, Tree tree, const Symptom *symptom,
                    char *summary, Evidence evidence)
{
    Finding *finding = g_new0(Finding, 1);

    finding->cause = cause;
    finding->check = planner->search->checks[symptom->check].config.name;
    finding->tasks = tree_ids(tree);
    finding->tests = g_ptr_array_ref(symptom->names);
    finding->summary = summary;
    finding->evidence = evidence;
    g_ptr_array_add(planner->plan->findings, finding);
    return finding;
}
