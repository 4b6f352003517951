/*
 *     Does a test fail without the change?   Is a mutant noticed?   Grade
 *     yes, on an assertion                   (not asked)            proved
 *     yes, in another way                    yes                    proved
 *     no                                     yes                    covered
 *     no, or in another way                  no                     untested
 *     no, or in another way                  none could be tried    unknown
 *
 * A test of a new function fails on the old code for lack of its name, even if it asserts nothing.
 * That is why such a failure needs a mutant too.
 */
#include "proof/grade.h"

#include "base/list.h"
#include "base/text.h"
#include "check/config.h"
#include "check/result.h"
#include "proof/failure_kind.h"
#include "proof/mix/mix.h"
#include "proof/mutants/mutants.h"
#include "proof/notes.h"

#define NAME_WIDTH 150
#define LINE_WIDTH 120

/* What is known about the tests that fail without the change. */
typedef struct {
    const char *test; /* one of them, by name if it has one; NULL if none is known */
    gboolean on_assertion;
} TestNeed;

static void
note_need(TestNeed *need, const char *test, const char *message)
{
    const gboolean on_assertion = failure_kind(message) == FAILED_ON_ASSERTION;

    if (need->test == NULL || (on_assertion && !need->on_assertion))
        *need = (TestNeed){ test, on_assertion };
}

/*
 * `result` is of the old code. It returns whether any test fails there that passes with the change.
 */
static gboolean
note_failures(TestNeed *need, const CheckResult *result, const CheckResult *own)
{
    g_autoptr(GPtrArray) failures = new_failures(result, own);

    FOR_EACH (TestCase, test, failures)
        note_need(need, test->name, text_or(test->message, result->excerpt));
    if (failures->len > 0 || !fails_without_names(result) ||
        failure_kind(result->excerpt) == FAILED_ON_COVERAGE)
        return failures->len > 0;
    note_need(need, "a test", result->excerpt);
    return TRUE;
}

/* The passing tests that it adds or edits; NULL if only a full run will do. */
static GPtrArray *
own_tests(const ProofPass *pass, guint check)
{
    const CheckRuns *runs = pass->input->checks[check];

    return pass_can_rerun(pass, check) && test_edits_add_or_edit(pass->edits)
               ? test_edits_new_names(pass->edits, runs->target, runs->own)
               : NULL;
}

/* Tests that were only edited, renamed or moved are expected to pass on the old code. */
static void
caution_that_tests_pass(ProofPass *pass, guint check, const CheckResult *on_old_code)
{
    const CheckRuns *runs = pass->input->checks[check];

    if (!pass_can_rerun(pass, check)) {
        proof_caution(pass->proof, "Its new or edited tests pass without its code.");
        return;
    }

    g_autoptr(GPtrArray) added = g_ptr_array_new();
    pb_autofree CheckComparison *comparison = check_compare(runs->target, runs->own);

    for (gsize i = 0; i < runs->own->n_cases; i++) {
        char *name = runs->own->cases[i]->name;

        if (check_find(runs->target, name) == NULL &&
            check_outcome(on_old_code, name) == TEST_PASSED)
            g_ptr_array_add(added, name);
    }
    if (added->len > comparison->n_lost)
        proof_caution_about(pass->proof, "Its new tests pass without its code", added);
}

static void
run_new_tests(ProofPass *pass, guint check, TestNeed *need)
{
    g_autoptr(GPtrArray) names = own_tests(pass, check);
    g_autoptr(GPtrArray) mix = mix_new_tests(pass->input->diff);

    if (names != NULL && names->len == 0)
        return;

    const CheckResult *result = pass_ask(pass, MIX_NEW_TESTS, mix, check, names);

    if (result == NULL || note_failures(need, result, pass->input->checks[check]->own))
        return;
    if (test_edits_in_new_source(pass->edits))
        note_need(need, "a test in a new source file", "");
    else
        caution_that_tests_pass(pass, check, result);
}

static TestNeed
find_need(ProofPass *pass)
{
    const ProofInput *input = pass->input;
    const gboolean same_tests =
        !pass->proof->changes_settings && !test_edits_touch_old_tests(pass->edits);
    TestNeed need = { 0 };

    for (guint i = 0; i < input->repo->n_checks && !need.on_assertion; i++) {
        const CheckRuns *runs = input->checks[i];

        if (!check_runs_tests(input->repo->checks[i]))
            continue;
        /* A test that fails on the target and passes now costs no run. */
        if (input->alone && same_tests && runs->target != NULL)
            note_failures(&need, runs->target, runs->own);
        if (!need.on_assertion && test_edits_add_or_edit(pass->edits))
            run_new_tests(pass, i, &need);
    }
    return need;
}

/* Only a test that passes without the mutant can notice it. A file that stops loading does not. */
static Mutant__Result
judge_mutants(const CheckResult *result, const CheckResult *own)
{
    g_autoptr(GPtrArray) failures = new_failures(result, own);
    const FailureKind kind = failure_kind(result->excerpt);

    FOR_EACH (TestCase, test, failures)
        if (check_find(own, test->name) != NULL && failure_kind(test->message) != FAILED_TO_BUILD)
            return MUTANT__RESULT__NOTICED;
    if (result->timed_out)
        return MUTANT__RESULT__NOTICED;
    if (failures->len == 0 && !fails_without_names(result))
        return MUTANT__RESULT__UNNOTICED;
    if (failures->len > 0 || kind == FAILED_TO_BUILD || kind == FAILED_ON_COVERAGE ||
        result->broken == CHECK_RESULT__BROKEN__CANNOT_RUN)
        return MUTANT__RESULT__NO_BUILD;
    return MUTANT__RESULT__NOTICED;
}

/*
 * Applies `mutants` together, and runs the test checks until one notices. With `quick`, it reruns
 * only the change's own tests, which can never show that no test at all would notice.
 */
static Mutant__Result
run_mutants(ProofPass *pass, const GPtrArray *mutants, gboolean quick)
{
    g_autoptr(GPtrArray) edits = mutants_apply(pass->input->diff, mutants);
    Mutant__Result outcome = quick ? MUTANT__RESULT__UNTRIED : MUTANT__RESULT__UNNOTICED;

    for (guint i = 0; i < pass->input->repo->n_checks; i++) {
        g_autoptr(GPtrArray) names =
            quick && pass_rerun_saves_time(pass, i) ? own_tests(pass, i) : NULL;

        if (!check_runs_tests(pass->input->repo->checks[i]) ||
            (quick && (names == NULL || names->len == 0)))
            continue;

        const CheckResult *result = pass_ask(pass, MIX_MUTANTS, edits, i, names);
        const Mutant__Result seen = result != NULL
                                        ? judge_mutants(result, pass->input->checks[i]->own)
                                        : MUTANT__RESULT__UNTRIED;

        if (seen == MUTANT__RESULT__NOTICED || seen == MUTANT__RESULT__NO_BUILD)
            return seen;
        if (seen == MUTANT__RESULT__UNTRIED)
            outcome = seen;
    }
    return outcome;
}

/*
 * Tries the untried mutants from `first` up to `end` in one tree. Returns whether a test noticed.
 */
static gboolean
try_mutants(ProofPass *pass, gsize first, gsize end, gboolean quick)
{
    g_autoptr(GPtrArray) mutants = g_ptr_array_new();

    for (gsize i = first; i < end; i++)
        if (pass->proof->mutants[i]->result == MUTANT__RESULT__UNTRIED)
            g_ptr_array_add(mutants, pass->proof->mutants[i]);

    const Mutant__Result result =
        mutants->len > 0 ? run_mutants(pass, mutants, quick) : MUTANT__RESULT__UNTRIED;

    /* One that does not build must not spoil the others. */
    if (result == MUTANT__RESULT__NO_BUILD && mutants->len > 1) {
        for (gsize i = first; i < end; i++)
            if (try_mutants(pass, i, i + 1, quick))
                return TRUE;
        return FALSE;
    }
    FOR_EACH (Mutant, mutant, mutants)
        mutant->result = result;
    return result == MUTANT__RESULT__NOTICED;
}

/* The most telling mutant goes first and alone, unless only one run is left for them all. */
static gboolean
is_a_mutant_noticed(ProofPass *pass)
{
    const gsize count = pass->proof->n_mutants;
    gsize first = MIN(count, 1);

    for (guint i = 0; i < pass->input->repo->n_checks; i++)
        if (check_runs_tests(pass->input->repo->checks[i]) && pass_runs_left(pass, i) == 1)
            first = count;
    return try_mutants(pass, 0, first, TRUE) || try_mutants(pass, 0, first, FALSE) ||
           try_mutants(pass, first, count, TRUE) || try_mutants(pass, first, count, FALSE);
}

static const Mutant *
find_mutant(const Proof *proof, Mutant__Result result)
{
    for (gsize i = 0; i < proof->n_mutants; i++)
        if (proof->mutants[i]->result == result)
            return proof->mutants[i];
    return NULL;
}

static char *
describe_unnoticed(const Mutant *mutant)
{
    g_autofree char *path = text_one_line(mutant->path, NAME_WIDTH);
    g_autofree char *original = text_one_line(mutant->original, LINE_WIDTH);
    g_autofree char *mutated = text_one_line(mutant->mutated, LINE_WIDTH);

    return g_strdup_printf("No test notices when %s:%u, `%s`, becomes `%s`.", path, mutant->line,
                           g_strstrip(original), g_strstrip(mutated));
}

static void
conclude(Proof *proof, Proof__Grade grade, const char *reason)
{
    proof->grade = grade;
    pb_set(&proof->reason, reason);
    if (grade == PROOF__GRADE__UNTESTED || grade == PROOF__GRADE__UNKNOWN)
        proof_caution(proof, "%s", reason);
}

static void
conclude_tested(Proof *proof, const TestNeed *need)
{
    const Mutant *unnoticed = find_mutant(proof, MUTANT__RESULT__UNNOTICED);
    g_autofree char *gap = unnoticed != NULL ? describe_unnoticed(unnoticed) : NULL;
    g_autofree char *test = text_one_line(text_or(need->test, ""), NAME_WIDTH);
    g_autofree char *reason =
        g_strdup_printf("Without the change, %s fails%s.", test,
                        need->on_assertion ? " on an assertion" : ", and a mutant is noticed");

    if (need->test != NULL)
        conclude(proof, PROOF__GRADE__PROVED, reason);
    else
        conclude(proof, PROOF__GRADE__COVERED,
                 "No test needs the change, but tests notice a mutant of it.");
    if (gap != NULL)
        proof_caution(proof, "%s", gap);
}

static char *
describe_untried(const ProofPass *pass)
{
    const char *why = "a check without `rerun` had no run left for mutants";

    if (pass->proof->n_mutants == 0)
        why = mutants_why_none(pass->input->diff);
    else if (find_mutant(pass->proof, MUTANT__RESULT__NO_BUILD) != NULL)
        why = "its mutants did not build";
    return g_strdup_printf("No test is seen to assert the change, and %s.", why);
}

static void
conclude_unnoticed(ProofPass *pass)
{
    const Mutant *unnoticed = find_mutant(pass->proof, MUTANT__RESULT__UNNOTICED);
    g_autofree char *reason =
        unnoticed != NULL ? describe_unnoticed(unnoticed) : describe_untried(pass);

    if (pass->out_of_time)
        conclude(pass->proof, PROOF__GRADE__UNKNOWN,
                 "Its proof reached the time limit, `gate.proof_timeout`.");
    else
        conclude(pass->proof, unnoticed != NULL ? PROOF__GRADE__UNTESTED : PROOF__GRADE__UNKNOWN,
                 reason);
}

void
grade_change(ProofPass *pass)
{
    gboolean has_tests = FALSE;

    for (guint i = 0; i < pass->input->repo->n_checks; i++)
        has_tests |= check_runs_tests(pass->input->repo->checks[i]);
    if (!pass->changes_code) {
        conclude(pass->proof, PROOF__GRADE__NO_CODE, "It changes no code.");
        return;
    }
    if (!has_tests) {
        conclude(pass->proof, PROOF__GRADE__UNKNOWN, "It changes code, and no check runs tests.");
        return;
    }

    const TestNeed need = find_need(pass);

    if (!need.on_assertion)
        mutants_choose(pass->input->diff, pass->proof);
    if (need.on_assertion || is_a_mutant_noticed(pass))
        conclude_tested(pass->proof, &need);
    else
        conclude_unnoticed(pass);
}
