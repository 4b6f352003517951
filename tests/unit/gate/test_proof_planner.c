/* The planner against scripted results: which runs it asks for, and what it makes of them. */
#include "check/result.h"
#include "proof/planner.h"

#include <string.h>

#define OLD_CODE "def total(a, b):\n    return a\n"
#define NEW_CODE "def total(a, b):\n    a = a * 2\n    return a + b\n"
#define OLD_TEST "def test_a():\n    assert total(1, 0) == 1\n"
#define EDITED_TEST "def test_a():\n    assert total(1, 0) == 2\n"
#define ADDED_TEST OLD_TEST "\n\ndef test_b():\n    assert total(1, 1) == 3\n"

typedef struct {
    const char *name;
    const char *tests; /* test_x.py after the change; NULL if it is not touched */
    gboolean exit_only;
    /* A letter for each run: Green, Assertion, missing Name, Build failure or Timeout. */
    const char *results;
    /*
     * A letter for each run: Old tests, Witness, New tests or Mutants; in lower case for a rerun.
     */
    const char *runs;
    Proof__Grade grade;
    guint objections;
    const char *brief; /* if there is one, the target is red */
    gint64 run_ms;     /* what any run takes, however few tests it has */
} Story;

static const Story stories[] = {
    { "a-failed-assertion-proves", ADDED_TEST, FALSE, "A", "n", PROOF__GRADE__PROVED },
    { "a-missing-name-needs-a-mutant", ADDED_TEST, FALSE, "NA", "nm", PROOF__GRADE__PROVED },
    { "and-proves-nothing-without", ADDED_TEST, FALSE, "NGGGG", "nmMmM", PROOF__GRADE__UNTESTED },
    { "slow-reruns-are-not-tried-first", ADDED_TEST, FALSE, "NGG", "nMM", PROOF__GRADE__UNTESTED,
      .run_ms = 500 },
    { "a-refactoring-is-covered", NULL, FALSE, "A", "M", PROOF__GRADE__COVERED },
    { "an-endless-loop-is-noticed", NULL, FALSE, "T", "M", PROOF__GRADE__COVERED },
    { "a-mutant-that-does-not-build-says-nothing", NULL, TRUE, "BB", "MM", PROOF__GRADE__UNKNOWN },
    { "an-old-test-must-fail-twice", EDITED_TEST, FALSE, "AAGA", "oown", PROOF__GRADE__PROVED, 1 },
    { "a-flake-holds-nobody", EDITED_TEST, FALSE, "AGGA", "ooon", PROOF__GRADE__PROVED },
    { "nor-does-the-targets-own-failure", EDITED_TEST, FALSE, "AAAA", "oown",
      PROOF__GRADE__PROVED },
    { "old-tests-that-do-not-build-hold", EDITED_TEST, TRUE, "BA", "ON", PROOF__GRADE__PROVED, 1 },
    { "exit-codes-get-three-runs", EDITED_TEST, TRUE, "GGG", "ONM", PROOF__GRADE__UNTESTED },
    { "a-red-target-cannot-judge", EDITED_TEST, TRUE, "A", "N", PROOF__GRADE__PROVED, 0, "Fix it" },
    { "but-a-test-that-the-brief-names-can", EDITED_TEST, TRUE, "AAA", "OON", PROOF__GRADE__PROVED,
      1, "Make test_a pass" },
};

static void
add_case(CheckResult *result, const char *name, const char *failure)
{
    TestCase *test = pb_new(test_case);

    pb_set(&test->name, name);
    pb_set(&test->message, failure);
    test->failed = failure != NULL;
    test->passed = failure == NULL;
    pb_append(result, cases, test);
}

static CheckResult *
result_of(const Story *story, char letter, gboolean has_b, gboolean partial)
{
    const char *failure = letter == 'A'   ? "AssertionError: assert 1 == 2"
                          : letter == 'N' ? "NameError: name 'total' is not defined"
                          : letter == 'B' ? "x.c:1:1: error: expected ';' before '}' token"
                                          : NULL;
    CheckResult *result = pb_new(check_result);

    pb_set(&result->check, "tests");
    pb_set(&result->excerpt, failure);
    result->green = letter == 'G' || letter == 'L'; /* green, with test_a Lost */
    result->timed_out = letter == 'T';
    result->partial = partial;
    result->took_ms = story->run_ms;
    if (story->exit_only || letter == 'B' || letter == 'T')
        return result;
    if (letter != 'L')
        add_case(result, "test_x::test_a", has_b ? NULL : failure);
    if (has_b)
        add_case(result, "test_x::test_b", failure);
    result->complete = !partial;
    return result;
}

/* `dice` picks the results if the story has none. */
static Proof *
play(const Story *story, GRand *dice, GString *runs)
{
    const gboolean has_b = g_strcmp0(story->tests, ADDED_TEST) == 0;
    g_autoptr(GPtrArray) diff = g_ptr_array_new_with_free_func((GDestroyNotify)file_diff_free);
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func(pb_free);
    pb_autofree CheckResult *base =
        result_of(story, story->brief != NULL ? 'A' : 'G', FALSE, FALSE);
    pb_autofree CheckResult *own =
        result_of(story, g_strcmp0(story->tests, "") == 0 ? 'L' : 'G', has_b, FALSE);
    CheckConfig check = CHECK_CONFIG__INIT;
    RepoConfig repo = REPO_CONFIG__INIT;
    CheckRuns known = CHECK_RUNS__INIT;
    Brief brief = BRIEF__INIT;
    const ProofInput input = { &brief,     &repo, (CheckRuns *[]){ &known }, TRUE, FALSE,
                               G_MAXINT32, diff };

    brief.text = (char *)(story->brief != NULL ? story->brief : "");
    check.name = "tests";
    check.run = "pytest";
    check.rerun = story->exit_only ? NULL : "pytest \"$@\"";
    check.format = story->exit_only ? CHECK_CONFIG__FORMAT__EXIT : CHECK_CONFIG__FORMAT__JUNIT;
    repo.checks = (CheckConfig *[]){ &check };
    repo.n_checks = 1;
    known.target = base;
    known.own = own;
    g_ptr_array_add(diff, file_diff_new("x.py", OLD_CODE, NEW_CODE));
    if (story->tests != NULL)
        g_ptr_array_add(diff, file_diff_new("test_x.py", OLD_TEST, story->tests));
    for (;;) {
        g_autoptr(ProofRun) run = NULL;
        Proof *proof = proof_plan(&input, results, &run);

        if (proof != NULL)
            return proof;
        g_assert_cmpuint(results->len, <, dice != NULL ? 20 : strlen(story->results));

        const char *next =
            dice != NULL ? &"GGGANBT"[g_rand_int_range(dice, 0, 7)] : &story->results[results->len];

        g_string_append_c(runs, (run->only->len > 0 ? "ownm" : "OWNM")[run->kind]);
        g_ptr_array_add(results, result_of(story, *next, has_b, run->only->len > 0));
    }
}

static void
test_story(gconstpointer data)
{
    const Story *story = data;
    g_autoptr(GString) runs = g_string_new(NULL);
    pb_autofree Proof *proof = play(story, NULL, runs);

    g_assert_cmpstr(runs->str, ==, story->runs);
    g_assert_cmpint(proof->grade, ==, story->grade);
    g_assert_cmpuint(proof->n_objections, ==, story->objections);
}

static void
test_only_added_tests_should_need_the_code(void)
{
    const Story added = { .tests = ADDED_TEST, .results = "GA" };
    const Story idle = { .tests = OLD_TEST "\n\ndef test_c():\n    assert 1\n", .results = "GA" };
    g_autoptr(GString) runs = g_string_new(NULL);
    pb_autofree Proof *of_added = play(&added, NULL, runs);
    pb_autofree Proof *of_idle = play(&idle, NULL, runs);

    g_assert_cmpstr(runs->str, ==, "nmNM");
    g_assert_cmpuint(of_added->n_cautions, ==, 1);
    g_assert_nonnull(strstr(of_added->cautions[0], "test_x::test_b"));
    g_assert_cmpuint(of_idle->n_cautions, ==, 1);
    g_assert_nonnull(strstr(of_idle->cautions[0], "never run"));
}

static void
test_a_deleted_test_that_would_fail_is_named_once(void)
{
    const Story story = { .tests = "", .results = "AAGGG" };
    g_autoptr(GString) runs = g_string_new(NULL);
    pb_autofree Proof *proof = play(&story, NULL, runs);

    g_assert_cmpuint(proof->n_objections, ==, 1);
    g_assert_cmpint(proof->objections[0]->kind, ==, OBJECTION__KIND__LOST_TEST);
    g_assert_nonnull(strstr(proof->objections[0]->evidence, "AssertionError"));
    for (gsize i = 0; i < proof->n_cautions; i++)
        g_assert_null(strstr(proof->cautions[i], "test_a"));
}

static void
test_any_results_end_within_the_limits(void)
{
    for (guint32 seed = 1; seed <= 500; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        const Story *story = &stories[seed % G_N_ELEMENTS(stories)];
        g_autoptr(GString) runs = g_string_new(NULL);
        pb_autofree Proof *proof = play(story, dice, runs);

        g_assert_cmpuint(proof->runs, ==, runs->len);
        if (story->exit_only)
            g_assert_cmpuint(runs->len, <=, 3);
        if (proof->grade == PROOF__GRADE__UNKNOWN || proof->grade == PROOF__GRADE__UNTESTED)
            g_assert_cmpstr(proof->cautions[0], ==, proof->reason);
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(stories); i++) {
        g_autofree char *path = g_strconcat("/proof/", stories[i].name, NULL);

        g_test_add_data_func(path, &stories[i], test_story);
    }
    g_test_add_func("/proof/only-added-tests-should-need-the-code",
                    test_only_added_tests_should_need_the_code);
    g_test_add_func("/proof/a-deleted-test-that-would-fail-is-named-once",
                    test_a_deleted_test_that_would_fail_is_named_once);
    g_test_add_func("/proof/any-results-end-within-the-limits",
                    test_any_results_end_within_the_limits);
    return g_test_run();
}
