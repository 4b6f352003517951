/*
 * The target by itself: when it must be run, and what its runs say about it. Nothing else is
 * planned while a run of the target is due, because every other run is judged by comparison with
 * it.
 */
#include "search/evidence.h"
#include "search/planner.h"

/* The full run before `latest`, on the same tree. */
static SearchRun *
run_before(const Search *search, const SearchRun *latest)
{
    SearchRun *before = NULL;

    FOR_EACH (SearchRun, run, search->runs)
        if (run->id < latest->id && run->only == NULL && run_is_on(run, latest->check, TARGET_TREE))
            before = run;
    return before;
}

static gboolean
is_broken(const SearchRun *run)
{
    return run->result->broken != CHECK_RESULT__BROKEN__NOT;
}

/*
 * A new red on the target is run twice before it is believed. If it were a flake, it would block
 * every change or excuse a real failure.
 */
static gboolean
needs_repeating(const Search *search, SearchRun *latest)
{
    const SearchRun *before = run_before(search, latest);

    if (run_is_blocking(latest))
        return !run_is_blocking(before);
    return before != NULL && !run_is_blocking(before) &&
           run_compare(latest, before)->n_new_failures > 0 && latest->kind != RUN_TARGET_AGAIN;
}

static gboolean
is_due(const Search *search, const CheckState *check, const SearchRun *latest)
{
    if (check->config.reads_changed && latest == NULL)
        return FALSE;
    if (check->config.remote && !run_is_blocking(latest))
        return FALSE;
    if (latest == NULL)
        return search->target_due || (check->config.named && search->queue->len > 0);
    return search->target_due && latest->id <= search->doubted_until;
}

static gboolean
once_did_better(const Search *search, SearchRun *latest)
{
    if (latest->result->findings) /* A linter may just have been given other files. */
        return FALSE;
    FOR_EACH (SearchRun, run, search->runs)
        if (run->only == NULL && run_is_on(run, latest->check, TARGET_TREE) &&
            !run_is_blocking(run) &&
            (run_is_blocking(latest) || run_compare(latest, run)->n_new_failures > 0))
            return TRUE;
    return FALSE;
}

static void
report_red(Planner *planner, SearchRun *latest)
{
    Search *search = planner->search;
    const SearchRun *reported = ledger_find(search, search->checks[latest->check].reported);
    g_autoptr(Symptom) symptom = symptom_new(SYMPTOM_FAILS, latest->check, 0);
    GateRun__Cause cause = is_broken(latest)                 ? GATE_RUN__CAUSE__BROKEN_CHECK
                           : once_did_better(search, latest) ? GATE_RUN__CAUSE__ENVIRONMENT
                                                             : GATE_RUN__CAUSE__DEBT;

    if (reported != NULL && run_is_blocking(reported) == run_is_blocking(latest) &&
        run_compare(latest, reported)->n_new_failures == 0)
        return;
    ledger_clear_suspicions(search); /* The target's own failure may be what made them suspects. */
    for (gsize i = 0; i < latest->result->n_cases; i++)
        if (latest->result->cases[i]->failed > 0)
            g_ptr_array_add(symptom->names, g_strdup(latest->result->cases[i]->name));
    planner_add_finding(planner, cause, TARGET_TREE, symptom,
                        evidence_target_summary(search, latest, cause),
                        evidence_of_runs(search, symptom, TARGET_TREE, NULL));
}

/*
 * Only when the queue is empty: otherwise blame.c, which asked for these runs, reports the flake.
 */
static void
report_if_flaky(Planner *planner, const SearchRun *latest)
{
    Search *search = planner->search;
    SearchRun *before = run_before(search, latest);

    if (latest->kind != RUN_TARGET_AGAIN || !run_is_blocking(before) || run_is_blocking(latest) ||
        search->queue->len > 0)
        return;

    g_autoptr(Symptom) symptom = symptom_new(SYMPTOM_WHOLE, latest->check, 0);

    names_add(symptom->names, "");
    planner_add_finding(planner, GATE_RUN__CAUSE__FLAKY, TARGET_TREE, symptom,
                        evidence_summary(search, symptom, "is flaky on the target"),
                        evidence_of_runs(search, symptom, TARGET_TREE, NULL));
}

/*
 * If the target now runs fewer tests, older runs of the changes must be discarded. Their extra
 * tests could hide a deletion.
 */
static gboolean
has_lost_tests(const Search *search, SearchRun *latest)
{
    const SearchRun *before = run_before(search, latest);
    const CheckComparison *seen = before != NULL ? run_compare(latest, before) : NULL;

    return seen != NULL && seen->n_lost > 0 && !seen->renamed;
}

static RepoState__Health
assess(Planner *planner)
{
    Search *search = planner->search;
    RepoState__Health health = REPO_STATE__HEALTH__GREEN;

    for (guint i = 0; i < search->n_checks; i++) {
        SearchRun *latest = ledger_base(search, i, TARGET_TREE);

        if (latest == NULL)
            continue;
        if (latest->id > search->checks[i].reported) {
            report_if_flaky(planner, latest);
            if (has_lost_tests(search, latest))
                ledger_start_over(search);
            if (!latest->result->green)
                report_red(planner, latest);
        }
        search->checks[i].reported = latest->id;
        if (run_is_blocking(latest) && health != REPO_STATE__HEALTH__BROKEN)
            health = is_broken(latest) ? REPO_STATE__HEALTH__BROKEN : REPO_STATE__HEALTH__RED;
    }
    return health;
}

void
health_plan(Planner *planner)
{
    Search *search = planner->search;
    g_autofree guint *order = planner_check_order(search);

    for (guint i = 0; i < search->n_checks; i++) {
        SearchRun *latest = ledger_base(search, order[i], TARGET_TREE);
        const gboolean repeat = latest != NULL && needs_repeating(search, latest);

        if (repeat || is_due(search, &search->checks[order[i]], latest))
            planner_want(planner, (SearchRun){ .check = order[i],
                                               .about = latest ? latest->about : TARGET_TREE,
                                               .kind = repeat ? RUN_TARGET_AGAIN : RUN_TARGET });
    }
    planner->plan->target_checked = !planner->waits;
    if (planner->waits)
        return;

    RepoState__Health health = assess(planner);

    /* The target has been mended. Reds from while it was failing say nothing about the changes. */
    if (health == REPO_STATE__HEALTH__GREEN && (search->health == REPO_STATE__HEALTH__RED ||
                                                search->health == REPO_STATE__HEALTH__BROKEN)) {
        ledger_start_over(search);
        FOR_EACH (Change, change, search->queue)
            change->base_was_green = FALSE;
    }
    search->health = health;
    search->target_due = FALSE;
}
