#include "search/canary.h"

#include "check/result.h"
#include "search/evidence.h"

static const SearchRun *
full_run(const Search *search, guint check, Tree tree, gboolean sabotage)
{
    FOR_EACH (SearchRun, run, search->runs)
        if (run->result != NULL && run->check == check && run->only == NULL && !run->as_written &&
            run->sabotage == sabotage && tree_equal(run->tree, tree))
            return run;
    return NULL;
}

/* The canary itself may be at fault, so nobody is blamed until it has worked on a green target. */
static void
refuse(Planner *planner, Tree tree, guint check)
{
    Search *search = planner->search;
    const gboolean guilty = search->health == REPO_STATE__HEALTH__GREEN;
    g_autoptr(Charge) charge = charge_new(CHARGE_WHOLE, check, 0);

    if (!guilty && tree.changes[0]->silenced_canary)
        return;
    planner_find(
        planner, guilty ? GATE_RUN__CAUSE__TASK : GATE_RUN__CAUSE__BROKEN_CHECK, tree, charge,
        evidence_summary(search, charge, "passes with it, but is not seen to fail on its canary"),
        evidence_of_runs(search, charge, tree, NULL))
        ->kind = guilty ? FINDING_GUILTY : FINDING_NOTE;
    for (guint i = 0; i < tree.len; i++)
        tree.changes[i]->silenced_canary = TRUE;
    if (guilty)
        ledger_remove(search, tree.changes[0]);
    planner->again = TRUE;
}

gboolean
canary_clears(Planner *planner, Tree tree)
{
    const Search *search = planner->search;

    for (guint i = 0; i < search->n_checks; i++) {
        if (!search->checks[i].is.has_canary ||
            !(tree.changes[0]->silenced_canary || run_is_blocking(search_target_run(search, i))))
            continue;

        const SearchRun *broken = full_run(search, i, tree, TRUE);

        if (broken == NULL)
            planner_want(
                planner,
                (SearchRun){ .check = i, .tree = tree, .sabotage = TRUE, .purpose = "canary" });
        else if (check_noticed(full_run(search, i, tree, FALSE)->result, broken->result))
            continue;
        else
            refuse(planner, tree, i);
        return FALSE;
    }
    return TRUE;
}
