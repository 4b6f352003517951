#include "check/result.h"

#include <stdlib.h>
#include <string.h>

CheckResult *
check_result_new(const CheckConfig *check)
{
    CheckResult *result = pb_new(check_result);

    pb_set(&result->check, check->name);
    result->findings = check->format == CHECK_CONFIG__FORMAT__LINT;
    return result;
}

static int
compare_to_name(const void *name, const void *item)
{
    return strcmp(name, (*(TestCase *const *)item)->name);
}

const TestCase *
check_find(const CheckResult *result, const char *name)
{
    if (result->n_cases == 0)
        return NULL;

    TestCase **found =
        bsearch(name, result->cases, result->n_cases, sizeof *result->cases, compare_to_name);

    return found != NULL ? *found : NULL;
}

TestOutcome
check_outcome(const CheckResult *result, const char *name)
{
    const TestCase *test = check_find(result, name);

    if (test == NULL)
        return TEST_ABSENT;
    if (test->failed > 0)
        return TEST_FAILED;
    return test->passed > 0 ? TEST_PASSED : TEST_SKIPPED;
}

static const TestCase *
find_or_nothing(const CheckResult *result, const char *name)
{
    static const TestCase nothing = TEST_CASE__INIT;
    const TestCase *test = check_find(result, name);

    return test != NULL ? test : &nothing;
}

static guint
ran(const TestCase *test)
{
    return test->passed + test->failed;
}

/* While the namesakes are as many as before, mending one does not pay for breaking another. */
static gboolean
has_new_failure(const TestCase *before, const TestCase *after)
{
    gboolean same_tests = ran(before) == ran(after) && before->skipped == after->skipped;

    return after->failed > before->failed ||
           (same_tests && (after->failed_at & ~before->failed_at) != 0);
}

static void
sort_failures(const CheckResult *base, const CheckResult *candidate, CheckComparison *comparison)
{
    for (gsize i = 0; i < candidate->n_cases; i++) {
        const TestCase *after = candidate->cases[i];

        if (has_new_failure(find_or_nothing(base, after->name), after))
            pb_append(comparison, new_failures, g_strdup(after->name));
        else if (after->failed > 0)
            pb_append(comparison, shared_failures, g_strdup(after->name));
    }
}

static void
find_fixed(const CheckResult *base, const CheckResult *candidate, CheckComparison *comparison)
{
    for (gsize i = 0; i < base->n_cases; i++) {
        TestOutcome now = check_outcome(candidate, base->cases[i]->name);
        gboolean gone = candidate->findings && candidate->complete && now == TEST_ABSENT;

        if (base->cases[i]->failed > 0 && (now == TEST_PASSED || gone))
            pb_append(comparison, fixed, g_strdup(base->cases[i]->name));
    }
}

static guint
count_new_passes(const CheckResult *base, const CheckResult *candidate)
{
    guint count = 0;

    for (gsize i = 0; i < candidate->n_cases; i++) {
        const TestCase *after = candidate->cases[i];
        guint before = ran(find_or_nothing(base, after->name));

        count += after->passed - MIN(after->passed, before);
    }
    return count;
}

/* A test that is skipped is still there under its name, so no new test can be that one renamed. */
static void
find_lost(const CheckResult *base, const CheckResult *candidate, CheckComparison *comparison)
{
    gboolean any_skipped = FALSE;
    guint lost = 0;

    for (gsize i = 0; i < base->n_cases; i++) {
        const TestCase *before = base->cases[i];
        const TestCase *after = find_or_nothing(candidate, before->name);

        if (ran(after) >= ran(before))
            continue;
        lost += ran(before) - ran(after);
        any_skipped |= after->skipped > before->skipped;
        pb_append(comparison, lost, g_strdup(before->name));
    }
    comparison->renamed = lost > 0 && !any_skipped && count_new_passes(base, candidate) >= lost;
}

gboolean
check_can_excuse(const CheckResult *result)
{
    return result->complete && result->broken == CHECK_RESULT__BROKEN__NOT;
}

CheckComparison *
check_compare(const CheckResult *base, const CheckResult *candidate)
{
    CheckComparison *comparison = pb_new(check_comparison);
    gboolean sound = check_can_excuse(base) && check_can_excuse(candidate);

    sort_failures(base, candidate, comparison);
    find_fixed(base, candidate, comparison);
    if (candidate->complete && !candidate->findings)
        find_lost(base, candidate, comparison);
    comparison->excused = sound && base->status == candidate->status &&
                          comparison->n_shared_failures > 0 && comparison->n_new_failures == 0;
    return comparison;
}

gboolean
check_noticed(const CheckResult *intact, const CheckResult *broken)
{
    if (broken->green || broken->broken == CHECK_RESULT__BROKEN__CANARY)
        return FALSE;
    if (intact->green || (check_can_excuse(intact) && !broken->complete))
        return TRUE;

    pb_autofree CheckComparison *comparison = check_compare(intact, broken);

    return check_can_excuse(intact) && !comparison->excused;
}
