#include "search/symptom.h"

#include "base/text.h"
#include "check/result.h"

/* If more tests fail than this, we follow an even sample. The next full run finds any others. */
#define MOST_NAMES 100
#define CHEAP_SHARE 5 /* a cheap check takes less than one part in this many */

const CheckComparison *
run_compare(SearchRun *run, const SearchRun *base)
{
    if (run->compared_with != base->id) {
        pb_free(run->comparison);
        run->comparison = check_compare(base->result, run->result);
        run->compared_with = base->id;
    }
    return run->comparison;
}

/* A check of the changed files runs different tests for each tree, so none counts as lost. */
static gboolean
can_lose_tests(const Search *search, const SearchRun *run)
{
    return run->result->complete && !run->result->findings &&
           !search->checks[run->check].only_changed;
}

gboolean
symptom_needs_base(const Search *search, const SearchRun *run)
{
    return (can_lose_tests(search, run) || (run->result->complete && !run->result->green)) &&
           ledger_base(search, run->check, run->tree) == NULL;
}

static Symptom *
symptom_with(SymptomKind kind, const SearchRun *run, char *const *names, gsize count)
{
    Symptom *symptom = symptom_new(kind, run->check, run->ended);
    gsize kept = MIN(count, MOST_NAMES);

    for (gsize i = 0; i < kept; i++)
        g_ptr_array_add(symptom->names, g_strdup(names[i * count / kept]));
    return symptom;
}

/*
 * A change that is alone, and adds as many tests as it loses, may just rename them: its proof will
 * tell. In a batch, the new tests could be those of another change.
 */
static gboolean
may_lose_tests(Tree tree, const CheckComparison *comparison)
{
    for (guint i = 0; i < tree.len; i++)
        if (!tree.changes[i]->may_remove_tests)
            return tree.len == 1 && comparison->renamed;
    return TRUE;
}

Symptom *
symptom_from(const Search *search, SearchRun *run)
{
    const SearchRun *base = ledger_base(search, run->check, run->tree);
    const CheckComparison *seen =
        run->result->complete && base != NULL ? run_compare(run, base) : NULL;

    if (seen != NULL && seen->n_new_failures > 0)
        return symptom_with(SYMPTOM_FAILS, run, seen->new_failures, seen->n_new_failures);
    if (!run->result->green && (seen == NULL || !seen->excused))
        return symptom_with(SYMPTOM_WHOLE, run, (char *[]){ "" }, 1);
    if (seen != NULL && seen->n_lost > 0 && can_lose_tests(search, run) &&
        !may_lose_tests(run->tree, seen))
        return symptom_with(SYMPTOM_LOSES, run, seen->lost, seen->n_lost);
    return NULL;
}

static gboolean
fails_as_a_whole(SearchRun *run, const SearchRun *base)
{
    if (run->result->green || !run->result->complete || base == NULL)
        return !run->result->green;
    return !run_compare(run, base)->excused && run_compare(run, base)->n_new_failures == 0;
}

static gboolean
fails_anew(SearchRun *run, const SearchRun *base, const char *name)
{
    if (base == NULL)
        return check_outcome(run->result, name) == TEST_FAILED;

    const CheckComparison *seen = run_compare(run, base);

    return text_among(name, seen->new_failures, seen->n_new_failures);
}

/* Some `rerun` commands report a test that they cannot find as a failure, so that counts too. */
static gboolean
is_missing(SearchRun *run, const SearchRun *base, const char *name)
{
    TestOutcome outcome = check_outcome(run->result, name);

    return outcome == TEST_ABSENT || outcome == TEST_SKIPPED ||
           (run->only != NULL && fails_anew(run, base, name));
}

Observation
symptom_observe(const Symptom *symptom, const char *name, SearchRun *run, const SearchRun *base)
{
    gboolean shows;

    if (run->only != NULL && !names_have(run->only, name))
        return NOT_OBSERVED;
    if (symptom->kind == SYMPTOM_WHOLE)
        shows = fails_as_a_whole(run, base);
    else if (symptom->kind == SYMPTOM_FAILS)
        shows = fails_anew(run, base, name);
    else if (symptom->kind == SYMPTOM_LOSES)
        shows = is_missing(run, base, name);
    else
        shows = run->result->broken != CHECK_RESULT__BROKEN__NOT;
    return shows ? OBSERVED_SYMPTOM : OBSERVED_CLEAN;
}

gboolean
symptom_shows(const Symptom *symptom, SearchRun *run, const SearchRun *base)
{
    FOR_EACH (char, name, symptom->names)
        if (symptom_observe(symptom, name, run, base) == OBSERVED_SYMPTOM)
            return TRUE;
    return FALSE;
}

gboolean
symptom_has_cheap_check(const Search *search, const Symptom *symptom)
{
    const CheckState *check = &search->checks[symptom->check];
    gint64 total = 0;

    for (guint i = 0; i < search->n_checks; i++)
        total += search->checks[i].cost_ms;
    return !check->config.remote && check->cost_ms * CHEAP_SHARE < total;
}

gboolean
symptom_can_rerun(const Search *search, const Symptom *symptom, const char *name)
{
    const CheckState *check = &search->checks[symptom->check];
    const SearchRun *base =
        check->rerun_fails_absent ? search_target_run(search, symptom->check) : NULL;

    if (base != NULL && check_outcome(base->result, name) == TEST_ABSENT)
        return FALSE;
    return check->config.can_rerun && symptom->kind != SYMPTOM_WHOLE &&
           !g_hash_table_contains(check->suite_only, name);
}
