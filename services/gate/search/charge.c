#include "search/charge.h"

#include "base/text.h"
#include "check/result.h"

/* Of more names than this, an even sample is followed; the next full run finds any others. */
#define MOST_NAMES 100
#define CHEAP_SHARE 5 /* a cheap check takes less than one part in this many */

Charge *
charge_new(ChargeKind kind, guint check, guint since)
{
    return g_memdup2(&(Charge){ kind, check, names_new(), since }, sizeof(Charge));
}

Charge *
charge_copy(const Charge *charge)
{
    Charge *copy = charge_new(charge->kind, charge->check, charge->since);

    FOR_EACH (char, name, charge->names)
        g_ptr_array_add(copy->names, g_strdup(name));
    return copy;
}

void
charge_free(Charge *charge)
{
    if (charge == NULL)
        return;
    g_ptr_array_unref(charge->names);
    g_free(charge);
}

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

/* A check of changed files looks at other tests for each candidate, so none counts as lost. */
static gboolean
can_lose_tests(const Search *search, const SearchRun *run)
{
    return run->result->complete && !run->result->findings &&
           !search->checks[run->check].only_changed;
}

gboolean
charge_needs_base(const Search *search, const SearchRun *run)
{
    return (can_lose_tests(search, run) || (run->result->complete && !run->result->green)) &&
           ledger_base(search, run->check, run->tree) == NULL;
}

static Charge *
charge_with(ChargeKind kind, const SearchRun *run, char *const *names, gsize count)
{
    Charge *charge = charge_new(kind, run->check, run->ended);
    gsize kept = MIN(count, MOST_NAMES);

    for (gsize i = 0; i < kept; i++)
        g_ptr_array_add(charge->names, g_strdup(names[i * count / kept]));
    return charge;
}

/* In a batch, one change's new tests could pass for the renaming of those that another removed. */
static gboolean
may_lose_tests(Tree tree, const CheckComparison *comparison)
{
    for (guint i = 0; i < tree.len; i++)
        if (!tree.changes[i]->may_remove_tests)
            return tree.len == 1 && comparison->renamed;
    return TRUE;
}

Charge *
charge_from(const Search *search, SearchRun *run)
{
    const SearchRun *base = ledger_base(search, run->check, run->tree);
    const CheckComparison *seen =
        run->result->complete && base != NULL ? run_compare(run, base) : NULL;

    if (seen != NULL && seen->n_new_failures > 0)
        return charge_with(CHARGE_FAILS, run, seen->new_failures, seen->n_new_failures);
    if (!run->result->green && (seen == NULL || !seen->excused))
        return charge_with(CHARGE_WHOLE, run, (char *[]){ "" }, 1);
    if (seen != NULL && seen->n_lost > 0 && can_lose_tests(search, run) &&
        !may_lose_tests(run->tree, seen))
        return charge_with(CHARGE_LOSES, run, seen->lost, seen->n_lost);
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

/* A `rerun` may fail a name that it cannot find. */
static gboolean
is_missing(SearchRun *run, const SearchRun *base, const char *name)
{
    TestOutcome outcome = check_outcome(run->result, name);

    return outcome == TEST_ABSENT || outcome == TEST_SKIPPED ||
           (run->only != NULL && fails_anew(run, base, name));
}

Sign
charge_sign(const Charge *charge, const char *name, SearchRun *run, const SearchRun *base)
{
    gboolean shows;

    if (run->only != NULL && !names_have(run->only, name))
        return SIGN_NONE;
    if (charge->kind == CHARGE_WHOLE)
        shows = fails_as_a_whole(run, base);
    else if (charge->kind == CHARGE_FAILS)
        shows = fails_anew(run, base, name);
    else if (charge->kind == CHARGE_LOSES)
        shows = is_missing(run, base, name);
    else
        shows = run->result->broken != CHECK_RESULT__BROKEN__NOT;
    return shows ? SIGN_SHOWS : SIGN_CLEAN;
}

gboolean
charge_shows(const Charge *charge, SearchRun *run, const SearchRun *base)
{
    FOR_EACH (char, name, charge->names)
        if (charge_sign(charge, name, run, base) == SIGN_SHOWS)
            return TRUE;
    return FALSE;
}

gboolean
charge_has_cheap_check(const Search *search, const Charge *charge)
{
    const Check *check = &search->checks[charge->check];
    gint64 total = 0;

    for (guint i = 0; i < search->n_checks; i++)
        total += search->checks[i].cost_ms;
    return !check->is.remote && check->cost_ms * CHEAP_SHARE < total;
}

gboolean
charge_can_rerun(const Search *search, const Charge *charge, const char *name)
{
    const Check *check = &search->checks[charge->check];
    const SearchRun *base = check->fails_unknown ? search_target_run(search, charge->check) : NULL;

    if (base != NULL && check_outcome(base->result, name) == TEST_ABSENT)
        return FALSE;
    return check->is.can_rerun && charge->kind != CHARGE_WHOLE &&
           !g_hash_table_contains(check->suite_only, name);
}
