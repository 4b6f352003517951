#include "search/landing.h"

#include "check/result.h"
#include "search/evidence.h"

static const SearchRun *
first_full_run(const Search *search, guint check, Tree tree, gboolean canary)
{
    FOR_EACH (SearchRun, run, search->runs)
        if (run->result != NULL && run->check == check && run->only == NULL &&
            (canary ? run->kind == RUN_CANARY : run_is_plain(run)) && tree_equal(run->tree, tree))
            return run;
    return NULL;
}

/*
 * The check stayed green on its canary. The canary itself may be faulty, so the change is blamed
 * only if the target is green, where that canary has been seen to work. Until then the change
 * waits.
 */
static void
refuse(Planner *planner, Tree tree, guint check)
{
    Search *search = planner->search;
    const gboolean blamed = search->health == REPO_STATE__HEALTH__GREEN;
    g_autoptr(Symptom) symptom = symptom_new(SYMPTOM_WHOLE, check, 0);

    if (!blamed && tree.changes[0]->silenced_canary)
        return;
    planner_add_finding(
        planner, blamed ? GATE_RUN__CAUSE__TASK : GATE_RUN__CAUSE__BROKEN_CHECK, tree, symptom,
        evidence_summary(search, symptom, "passes with it, but is not seen to fail on its canary"),
        evidence_of_runs(search, symptom, tree, NULL))
        ->kind = blamed ? FINDING_BLAMED : FINDING_NOTE;
    for (guint i = 0; i < tree.len; i++)
        tree.changes[i]->silenced_canary = TRUE;
    if (blamed)
        ledger_remove(search, tree.changes[0]);
    planner->again = TRUE;
}

/*
 * A change that turns a red target green may have done so by gutting the check. So it lands only if
 * the check still fails on the canary.
 */
static gboolean
canary_clears(Planner *planner, Tree tree)
{
    const Search *search = planner->search;

    for (guint i = 0; i < search->n_checks; i++) {
        if (!search->checks[i].config.has_canary ||
            !(tree.changes[0]->silenced_canary || run_is_blocking(search_target_run(search, i))))
            continue;

        const SearchRun *broken = first_full_run(search, i, tree, TRUE);

        if (broken == NULL)
            planner_want(planner, (SearchRun){ .check = i, .tree = tree, .kind = RUN_CANARY });
        else if (check_noticed(first_full_run(search, i, tree, FALSE)->result, broken->result))
            continue;
        else
            refuse(planner, tree, i);
        return FALSE;
    }
    return TRUE;
}

TreeStatus
landing_status(const Search *search, Tree tree, Symptom **out_symptom)
{
    g_autofree guint *order = planner_check_order(search);
    TreeStatus status = TREE_GREEN;

    for (guint i = 0; i < search->n_checks; i++) {
        gboolean passed = search->checks[order[i]].config.remote;

        FOR_EACH (SearchRun, run, search->runs) {
            if (run->only != NULL || !run_is_on(run, order[i], tree))
                continue;
            if (symptom_needs_base(search, run)) {
                status = TREE_OPEN;
                continue;
            }
            *out_symptom = symptom_from(search, run);
            if (*out_symptom != NULL)
                return TREE_RED;
            passed = TRUE;
        }
        if (!passed)
            status = TREE_OPEN;
    }
    return status;
}

/* Looks at all of the tree's full runs again, so that no mistake of a caller can land a red. */
static gboolean
is_cleared(Planner *planner, Tree tree)
{
    const Search *search = planner->search;

    FOR_EACH (SearchRun, run, search->runs) {
        if (run->only == NULL && !search->checks[run->check].config.remote &&
            run_is_on(run, run->check, tree)) {
            g_autoptr(Symptom) symptom = symptom_from(search, run);

            if (symptom == NULL)
                continue;
            if (run->kind == RUN_PROBE) { /* It now counts like any red run, so plan afresh. */
                run->kind = RUN_CUT;
                planner->again = TRUE;
            }
            return FALSE;
        }
    }
    return TRUE;
}

void
landing_pursue(Planner *planner, Tree tree, RunKind kind)
{
    const Search *search = planner->search;
    g_autofree guint *order = planner_check_order(search);

    for (guint i = 0; i < search->n_checks && !search->checks[order[i]].config.remote; i++) {
        const SearchRun *run = first_full_run(search, order[i], tree, FALSE);

        if (run == NULL) {
            planner_want(planner, (SearchRun){ .check = order[i], .tree = tree, .kind = kind });
            continue;
        }
        FOR_EACH (SearchRun, done, search->runs)
            if (done->only == NULL && run_is_on(done, order[i], tree) &&
                symptom_needs_base(search, done))
                planner_want(planner,
                             (SearchRun){ .check = order[i], .about = tree, .kind = RUN_WITNESS });
    }
    if (planner->waits || !is_cleared(planner, tree) || !canary_clears(planner, tree))
        return;
    for (guint i = 0; i < tree.len; i++)
        g_ptr_array_add(planner->plan->land, tree.changes[i]);
    planner->waits = TRUE;
}

void
landing_want(Planner *planner, SearchRun run)
{
    if (planner->search->checks[run.check].config.remote && run.tree.len > 0)
        landing_pursue(planner, run.tree, run.kind == RUN_PROBE ? RUN_CUT : run.kind);
    else
        planner_want(planner, run);
}
