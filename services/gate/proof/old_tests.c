/*
 * The task's own tree is green, but the task may have rewritten the tests that judge it. So its
 * code is run against the target's tests. A failure there must repeat, and must not be the target's
 * own, before the user is asked about it.
 */
#include "proof/old_tests.h"

#include "base/list.h"
#include "base/text.h"
#include "check/config.h"
#include "check/result.h"
#include "proof/failure_kind.h"
#include "proof/mix/mix.h"
#include "proof/notes.h"
#include "task/evidence.h"

#define MOST_OBJECTIONS 100
#define LONGEST_FAILURE 1500

/* The user wrote it, so it is graded but not held. */
static gboolean
is_submitted(const ProofPass *pass)
{
    return !text_is_empty(pass->input->brief->commit);
}

/*
 * Lends the names of the tests that fail on the target and that the task is meant to mend. Where a
 * check is red and gives no names, any test that the brief names and the task edits may be one.
 */
static GPtrArray *
named_in_brief(const ProofPass *pass, guint check)
{
    const CheckResult *base = pass->input->checks[check]->target;
    GPtrArray *names = g_ptr_array_new();

    for (gsize i = 0; base != NULL && !base->findings && i < base->n_cases; i++)
        if (base->cases[i]->failed > 0 &&
            brief_names_test(pass->input->brief, base->cases[i]->name))
            g_ptr_array_add(names, base->cases[i]->name);
    if (base != NULL && !base->green && base->n_cases == 0) {
        g_autoptr(GPtrArray) touched = test_edits_touched(pass->edits);

        FOR_EACH (char, name, touched)
            if (brief_names_test(pass->input->brief, name))
                g_ptr_array_add(names, name);
    }
    return names;
}

/* `result`, which may be NULL, has the failures' messages. */
static void
object_to_tests(ProofPass *pass, Objection__Kind kind, const GPtrArray *names,
                const CheckResult *result)
{
    for (guint i = 0; i < MIN(names->len, MOST_OBJECTIONS); i++) {
        const TestCase *test = result != NULL ? check_find(result, names->pdata[i]) : NULL;
        g_autofree char *failure =
            text_tail(test != NULL     ? text_or(test->message, result->excerpt)
                      : result != NULL ? text_or(result->excerpt, result->summary)
                                       : "",
                      LONGEST_FAILURE);
        g_autofree char *edit =
            test_edits_show(pass->edits, result == NULL || test != NULL ? names->pdata[i] : NULL);
        g_autofree char *evidence = g_strconcat(*failure != '\0' ? "How it fails:\n" : "", failure,
                                                *failure != '\0' ? "\n\n" : "",
                                                *edit != '\0' ? "The edit:\n" : "", edit, NULL);
        g_autofree char *subject = g_strconcat(
            result != NULL && test == NULL ? "those of check " : "", names->pdata[i], NULL);

        proof_object(pass->proof, kind, subject, evidence);
    }
    if (names->len > MOST_OBJECTIONS) {
        g_autofree char *rest = g_strdup_printf("%u other tests", names->len - MOST_OBJECTIONS);

        proof_object(pass->proof, kind, rest, NULL);
    }
}

/*
 * Lends the names that fail in this run of the old tests and should not. A check that fails with no
 * name to go by gives its own name.
 */
static GPtrArray *
broken_names(const ProofPass *pass, guint check, const CheckResult *result)
{
    const CheckRuns *runs = pass->input->checks[check];
    g_autoptr(GPtrArray) failures = new_failures(result, runs->target);
    g_autoptr(GPtrArray) named = named_in_brief(pass, check);
    GPtrArray *names = g_ptr_array_new();

    FOR_EACH (char, name, named)
        if (check_outcome(result, name) == TEST_FAILED)
            g_ptr_array_add(names, name);
    /* A test that the task added, and that stayed in the mix, pins nothing of the target's. */
    FOR_EACH (TestCase, test, failures)
        if (runs->target == NULL || check_find(runs->target, test->name) != NULL ||
            check_find(runs->own, test->name) == NULL)
            g_ptr_array_add(names, test->name);
    /* The old tests cannot cover new code. That matters only if the task moved the threshold. */
    if (names->len == 0 && fails_without_names(result) &&
        (pass->proof->changes_settings || failure_kind(result->excerpt) != FAILED_ON_COVERAGE))
        g_ptr_array_add(names, result->check);
    return names;
}

/* The clock or the environment may have turned a test red since the target was last run. */
static void
drop_what_fails_on_target(ProofPass *pass, guint check, GPtrArray *names)
{
    const CheckResult *base = pass->input->checks[check]->target;
    g_autoptr(GPtrArray) passed = g_ptr_array_new();

    FOR_EACH (char, name, names)
        if (check_outcome(base, name) == TEST_PASSED)
            g_ptr_array_add(passed, name);

    const CheckResult *witness =
        passed->len > 0 ? pass_ask(pass, MIX_TARGET, NULL, check, passed) : NULL;
    g_autoptr(GPtrArray) dropped = g_ptr_array_new();

    FOR_EACH (char, name, passed)
        if (witness != NULL && check_outcome(witness, name) == TEST_FAILED &&
            g_ptr_array_remove(names, name))
            g_ptr_array_add(dropped, name);
    proof_caution_about(
        pass->proof, "It changes tests that now fail on the target too, so they could not judge it",
        dropped);
}

/* The tests to run: those that the edits could affect, or NULL for all. */
static GPtrArray *
names_to_run(const ProofPass *pass, guint check)
{
    if (pass->proof->changes_settings || !pass_can_rerun(pass, check))
        return NULL;

    g_autoptr(GPtrArray) named = named_in_brief(pass, check);
    GPtrArray *names = test_edits_old_names(pass->edits, pass->input->checks[check]->target);

    FOR_EACH (char, name, named)
        if (names != NULL)
            g_ptr_array_add(names, g_strdup(name));
    return names;
}

/* Lends the result that shows a failure to be no flake; NULL if there is none. */
static const CheckResult *
run_until_sure(ProofPass *pass, GPtrArray *mix, guint check, const GPtrArray *only)
{
    const CheckResult *first = pass_ask(pass, MIX_OLD_TESTS, mix, check, only);
    g_autoptr(GPtrArray) broken = first != NULL ? broken_names(pass, check, first) : NULL;

    if (broken == NULL || broken->len == 0)
        return NULL;
    if (!first->timed_out && broken->pdata[0] == first->check &&
        failure_kind(first->excerpt) == FAILED_TO_BUILD)
        return first;

    const gboolean by_name = pass_can_rerun(pass, check) && broken->pdata[0] != first->check;
    const CheckResult *again = pass_ask(pass, MIX_OLD_TESTS, mix, check, by_name ? broken : only);
    g_autoptr(GPtrArray) still = again != NULL ? broken_names(pass, check, again) : NULL;

    /* A test may fail only among the others. */
    return by_name && still != NULL && still->len == 0
               ? pass_ask(pass, MIX_OLD_TESTS, mix, check, only)
               : again;
}

static void
run_check(ProofPass *pass, GPtrArray *mix, guint check)
{
    const CheckResult *base = pass->input->checks[check]->target;
    g_autoptr(GPtrArray) only = names_to_run(pass, check);
    g_autoptr(GPtrArray) named = named_in_brief(pass, check);

    if (base != NULL && !base->green && !base->complete && named->len == 0) {
        proof_caution(pass->proof,
                      "It changes tests, and check %s was red without it, so the old tests could "
                      "not judge it.",
                      base->check);
        return;
    }

    const CheckResult *result =
        only == NULL || only->len > 0 ? run_until_sure(pass, mix, check, only) : NULL;
    g_autoptr(GPtrArray) broken = result != NULL ? broken_names(pass, check, result) : NULL;

    if (broken == NULL)
        return;
    if (pass_can_rerun(pass, check))
        drop_what_fails_on_target(pass, check, broken);
    if (is_submitted(pass))
        proof_caution_about(pass->proof, "The target's version of these tests fails on its code",
                            broken);
    else
        object_to_tests(pass, OBJECTION__KIND__OLD_TEST, broken, result);
}

/* Data can break a test as well as code can, but only data that was there to be read before. */
static gboolean
changes_behaviour(const ProofPass *pass)
{
    FOR_EACH (FileDiff, file, pass->input->diff)
        if (file->kind == PATH_DATA && file->before.exists)
            return TRUE;
    return pass->changes_code;
}

void
old_tests_run(ProofPass *pass)
{
    const gboolean settings = pass->proof->changes_settings;

    if (pass->input->tests_may_change || !(settings || test_edits_touch_old_tests(pass->edits)))
        return;

    g_autoptr(GPtrArray) mix = mix_old_tests(pass->input->diff);

    for (guint i = 0; i < pass->input->repo->n_checks && mix->len > 0; i++) {
        g_autoptr(GPtrArray) named = named_in_brief(pass, i);

        if (!settings && !check_runs_tests(pass->input->repo->checks[i]))
            continue;
        if (changes_behaviour(pass))
            run_check(pass, mix, i);
        else if (!is_submitted(
                     pass)) /* That tree is the target's, where these are known to fail. */
            object_to_tests(pass, OBJECTION__KIND__OLD_TEST, named, pass->input->checks[i]->target);
    }
}

CheckComparison *
old_tests_losses(const ProofInput *input, guint check)
{
    const CheckRuns *runs = input->checks[check];

    if (!input->alone || input->brief->may_remove_tests || runs->target == NULL ||
        check_reads_changed(input->repo->checks[check]))
        return NULL;

    pb_autofree CheckComparison *comparison = check_compare(runs->target, runs->own);

    return comparison->n_lost > 0 ? g_steal_pointer(&comparison) : NULL;
}

/* The clock or the environment may make the target skip a test too. */
static void
drop_what_target_lost(ProofPass *pass, guint check, GPtrArray *lost)
{
    const CheckResult *witness = pass_ask(pass, MIX_TARGET, NULL, check, lost);

    for (guint i = lost->len; witness != NULL && i-- > 0;) {
        const TestOutcome outcome = check_outcome(witness, lost->pdata[i]);

        if (outcome == TEST_SKIPPED || (outcome == TEST_ABSENT && witness->complete))
            g_ptr_array_remove_index(lost, i);
    }
}

/* A lost test that would also fail is named once: as lost, with the failure as its evidence. */
static void
object_to_losses(ProofPass *pass, GPtrArray *lost)
{
    for (gsize i = 0; i < pass->proof->n_objections; i++) {
        Objection *objection = pass->proof->objections[i];

        if (objection->kind == OBJECTION__KIND__OLD_TEST &&
            text_among(objection->subject, (char **)lost->pdata, lost->len))
            objection->kind = OBJECTION__KIND__LOST_TEST;
    }
    object_to_tests(pass, OBJECTION__KIND__LOST_TEST, lost, NULL);
}

void
old_tests_find_lost(ProofPass *pass)
{
    for (guint i = 0; i < pass->input->repo->n_checks; i++) {
        const CheckRuns *runs = pass->input->checks[i];
        pb_autofree CheckComparison *losses = old_tests_losses(pass->input, i);

        if (losses == NULL)
            continue;

        g_autoptr(GPtrArray) gone = g_ptr_array_new();

        for (gsize j = 0; j < losses->n_lost; j++)
            g_ptr_array_add(gone, losses->lost[j]);

        g_autoptr(GPtrArray) lost =
            test_edits_really_lost(pass->edits, gone, runs->target, runs->own);

        /* Whoever may change a test may also replace it. */
        if (losses->renamed && (is_submitted(pass) || pass->input->tests_may_change)) {
            proof_caution_about(pass->proof, "It replaces these tests with others", lost);
            continue;
        }
        /* If it has fewer tests in all, the search has run the target again already. */
        if (losses->renamed && lost->len > 0 && pass_can_rerun(pass, i))
            drop_what_target_lost(pass, i, lost);
        object_to_losses(pass, lost);
    }
}
