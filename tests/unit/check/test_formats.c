#include "listing.h"

#include <string.h>

#define JUNIT CHECK_CONFIG__FORMAT__JUNIT
#define TAP CHECK_CONFIG__FORMAT__TAP
#define LINT CHECK_CONFIG__FORMAT__LINT
#define SUITE(cases) "<testsuite name='s' tests='9' failures='0'>" cases "</testsuite>"
#define PASSES "<testcase name='a'/>"

static const struct Case {
    const char *path;
    CheckConfig__Format format;
    int status;
    const char *report, *verdict, *listing;
} cases[] = {
    { "/junit/cases-count-and-headers-do-not", JUNIT, 0,
      SUITE(PASSES "<testcase classname='m.C' name='b'><failure message='no'/></testcase>"
                   "<testcase name='c'><skipped/></testcase>"),
      "red", "+ a\n~ c\n! m.C::b\n" },
    { "/junit/nested-suites", JUNIT, 0, "<testsuites>" SUITE(SUITE(PASSES) PASSES) "</testsuites>",
      "green", "++ a\n" },
    { "/junit/header-without-cases", JUNIT, 0, SUITE(""), "no_tests", "" },
    { "/junit/all-skipped", JUNIT, 0, SUITE("<testcase name='a' status='disabled'/>"), "no_tests",
      "~ a\n" },
    { "/junit/only-load-errors", JUNIT, 2, SUITE("<testcase name='m'><error/></testcase>"),
      "no_tests", "! m\n" },
    { "/junit/error-of-a-suite", JUNIT, 1, SUITE(PASSES "<error message='x'/>"), "red",
      "+ a\n! s\n" },
    { "/junit/failure-outweighs-skip", JUNIT, 1,
      SUITE("<testcase name='a'><failure/><skipped/></testcase>"), "none_passed", "! a\n" },
    { "/junit/retried-and-passed", JUNIT, 0, SUITE("<testcase name='a'><flakyFailure/></testcase>"),
      "green", "+ a\n" },
    { "/junit/unexplained-exit", JUNIT, 8, SUITE(PASSES), "unexplained", "+ a\n" },
    { "/junit/forbidden-bytes", JUNIT, 1,
      SUITE("<testcase name='a'><failure>\033[31m&#27;&#x1B;\xff&#0;</failure></testcase>"),
      "none_passed", "! a\n" },
    { "/junit/as-editors-save-it", JUNIT, 0,
      "\xef\xbb\xbf\r\n<?xml version='1.0'?>\r\n" SUITE(PASSES), "green", "+ a\n" },
    { "/junit/several-reports", JUNIT, 0,
      "<?xml version='1.0'?>" SUITE(PASSES) "<?xml version='1.0'?>" SUITE(PASSES), "green",
      "++ a\n" },
    { "/junit/truncated", JUNIT, 0, "<testsuite>" PASSES, "unreadable", "" },
    { "/junit/not-xml", JUNIT, 0, "all fine", "unreadable", "" },
    { "/junit/empty", JUNIT, 0, "", "unreadable", "" },
    { "/junit/entities", JUNIT, 0, "<!DOCTYPE x [<!ENTITY a 'b'>]>" SUITE(PASSES), "unreadable",
      "" },
    { "/junit/command-not-found", JUNIT, 127, SUITE(PASSES), "cannot_run", "+ a\n" },
    { "/junit/killed", JUNIT, 137, SUITE("<testcase name='a'><failure/></testcase>"), "cut_short",
      "! a\n" },

    { "/tap/unnamed", TAP, 1, "1..3\nok 1\nnot ok 2\nok\n", "red", "+ 1\n! 2\n+ 3\n" },
    { "/tap/failure-with-exit-0", TAP, 0, "not ok 1 - a\r\n1..1\r\n", "none_passed", "! a\n" },
    { "/tap/directives", TAP, 0,
      "ok 1 a # SKIP why\nnot ok 2 - b # todo\nok 3 - c \\# TODO # time=3ms\nok 4 - d #4\n1..4",
      "green", "~ a\n~ b\n+ c # TODO\n+ d #4\n" },
    { "/tap/words-that-start-with-ok", TAP, 0, "okay\nnot okay\nok 1 - 2nd\n1..1", "green",
      "+ 2nd\n" },
    { "/tap/subtests", TAP, 1,
      "# Subtest: p\n        not ok 1 - x\n        1..1\n    not ok 1 - c\n    ok 2 - d\n    1..2\n"
      "not ok 1 - p\nok 2 - q\n1..2\n",
      "red", "! p\n! p > c\n! p > c > x\n+ p > d\n+ q\n" },
    { "/tap/todo-covers-its-subtests", TAP, 0,
      "    not ok 1 - c\n    1..1\nnot ok 1 - p # TODO\nok 2 - q\n1..2", "green",
      "~ p\n~ p > c\n+ q\n" },
    { "/tap/ends-in-a-buffered-subtest", TAP, 0, "1..1\nok 1 - p {\n    ok 1 - c\n    1..1\n}\n",
      "green", "+ p\n+ p > c\n" },
    { "/tap/buffered-subtests-nest", TAP, 1,
      "not ok 1 - p # time=1ms {\n    not ok 1 - c\n      ---\n      a: 1\n      ...\n    {\n      "
      "  not ok 1 - x\n        1..1\n    }\n    1..1\n}\nok 2 - q\n1..2\n",
      "red", "! p\n! p > c\n! p > c > x\n+ q\n" },
    { "/tap/brace-left-open", TAP, 0, "1..1\nok 1 - p {\n    ok 1 - c\n", "cut_short",
      "+ c\n+ p {\n" },
    { "/tap/printed-braces", TAP, 0, "ok 1 - a\n    ok 1 - c\n{\n}\n    1..1\nok 2 - p\n1..2",
      "green", "+ a\n+ p\n+ p > c\n" },
    { "/tap/a-suite-is-no-passing-test", TAP, 1,
      "    ok 1 - c # SKIP\n    1..1\nok 1 - p\nnot ok 2 - q\n1..2", "none_passed",
      "+ p\n~ p > c\n! q\n" },
    { "/tap/suite-of-skips", TAP, 0, "    ok 1 - c # SKIP\n    1..1\nok 1 - p\n1..1", "no_tests",
      "+ p\n~ p > c\n" },
    { "/tap/diagnostics-are-not-tests", TAP, 0,
      "ok 1 - a\n  ---\n  out: |\n    not ok 1 - b\n    Bail out!\n  ...\n1..1", "green", "+ a\n" },
    { "/tap/several-programs", TAP, 0, "1..1\nok 1 - a\n1..1\nok 1 - b\n", "green", "+ a\n+ b\n" },
    { "/tap/bail-out", TAP, 0, "1..1\nok 1 - a\nBail out! no db\n", "cut_short", "+ a\n" },
    { "/tap/fewer-than-planned", TAP, 0, "1..2\nok 1 - a\n", "cut_short", "+ a\n" },
    { "/tap/subtests-fewer-than-planned", TAP, 0, "    1..2\n    ok 1 - c\nok 1 - p\n1..1",
      "cut_short", "+ p\n+ p > c\n" },
    { "/tap/no-plan", TAP, 0, "ok 1 - a\n", "cut_short", "+ a\n" },
    { "/tap/skip-all", TAP, 0, "1..0 # SKIP no db\n", "no_tests", "" },
    { "/tap/not-tap", TAP, 1, "error: no such file\n", "unreadable", "" },
    { "/tap/escapes-in-names", TAP, 0, "ok 1 - a\033]0;b\n1..1", "green", "+ a\uFFFD]0;b\n" },

    { "/lint/clean", LINT, 0, "", "green", "" },
    { "/lint/commentary", LINT, 0, "Started at 12:30:45\n2027-01-02T12:30:45 done\nAll passed!\n",
      "green", "" },
    { "/lint/crash", LINT, 2, "cannot read the config\n", "unexplained", "" },
    { "/lint/shapes", LINT, 1,
      "./a b.py:1: x\r\n/r/a b.py:2:7: x\n\033[1mc.c\033[0m:3:y\nd.md:4 MD1 z\n", "red",
      "!! a b.py: x\n! c.c: y\n! d.md: MD1 z\n" },
    { "/lint/tsc", LINT, 2,
      "> app@1.0.0 typecheck\n> tsc\n\na/(b)/c.ts(3,7): error TS2322: no.\n  more\n", "red",
      "! a/(b)/c.ts: error TS2322: no.\n" },
    { "/lint/line-numbers-in-messages", LINT, 1,
      "a:9: `f` from line 3\na:19: `f` from line 13\na:1: see b.c:4:2, lines 5-7\n"
      "a:2: E501 too long (101 > 88)\n",
      "red", "! a: E501 too long (101 > 88)\n!! a: `f` from line N\n! a: see b.c:N:N, lines N\n" },
};

static const char *
verdict_of(const CheckResult *result)
{
    if (result->broken != CHECK_RESULT__BROKEN__NOT)
        return pb_enum_name(check_result__broken, result->broken);
    return result->green ? "green" : "red";
}

static void
test_report(gconstpointer data)
{
    const struct Case *c = data;
    pb_autofree CheckResult *result = judged(c->format, c->status, c->report);
    g_autofree char *listing = listing_of(result);

    g_assert_cmpstr(listing, ==, c->listing);
    g_assert_cmpstr(verdict_of(result), ==, c->verdict);
    g_assert_cmpint(result->complete, ==,
                    result->broken == CHECK_RESULT__BROKEN__NOT ||
                        result->broken == CHECK_RESULT__BROKEN__NONE_PASSED);
    g_assert_cmpint(check_can_excuse(result), ==, result->broken == CHECK_RESULT__BROKEN__NOT);
    g_assert_true(result->complete || !result->green);
}

static void
test_failure_is_told(void)
{
    pb_autofree CheckResult *result =
        judged(TAP, 1, "ok 1 - a\nnot ok 2 - b\n# got 3, wanted 4\nok 3 - c # SKIP\n1..3\n");

    g_assert_cmpstr(result->summary, ==, "1 of 2 tests failed: b");
    g_assert_cmpstr(result->excerpt, ==, "FAILED b\ngot 3, wanted 4\n\n");
}

static void
test_passes_do_not_crowd_out_a_failure(void)
{
    g_autoptr(GString) xml =
        g_string_new("<testsuite><testcase name='a' status='fail'><system-out>");

    for (int i = 0; i < 200; i++)
        g_string_append(xml, "a.c:1:test_good:PASS\n");
    g_string_append(xml, "a.c:9:test_bad:FAIL\n</system-out></testcase></testsuite>");

    pb_autofree CheckResult *result = judged(JUNIT, 8, xml->str);

    g_assert_nonnull(strstr(result->cases[0]->message, "test_bad:FAIL"));
}

static void
test_timeout_is_never_complete(void)
{
    CheckConfig check = CHECK_CONFIG__INIT;
    CheckOutput facts = { "/r", .timed_out = TRUE, .report = "ok\n1..1", .report_size = 7 };

    check.format = TAP;

    pb_autofree CheckResult *result = check_judge(&check, &facts);

    g_assert_false(result->green || result->complete);
    g_assert_nonnull(strstr(result->summary, "timed out"));
}

static void
test_deep_nesting_is_refused(void)
{
    g_autoptr(GString) xml = g_string_new(NULL);

    for (int i = 0; i < 100000; i++)
        g_string_append(xml, "<testsuite>");

    pb_autofree CheckResult *result = judged(JUNIT, 0, xml->str);

    g_assert_nonnull(strstr(result->summary, "nests more than 100 deep"));
}

/* Wherever the disk fills or the runner dies, what was written so far must not pass. */
static void
test_no_truncation_of_a_red_is_green(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        if (cases[i].format == LINT || !g_str_equal(cases[i].verdict, "red"))
            continue;
        for (gsize length = 0; length < strlen(cases[i].report); length++) {
            g_autofree char *start = g_strndup(cases[i].report, length);
            pb_autofree CheckResult *result = judged(cases[i].format, 0, start);

            g_assert_false(result->green);
        }
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], test_report);
    g_test_add_func("/judge/failure-is-told", test_failure_is_told);
    g_test_add_func("/junit/passes-do-not-crowd-out-a-failure",
                    test_passes_do_not_crowd_out_a_failure);
    g_test_add_func("/judge/timeout-is-never-complete", test_timeout_is_never_complete);
    g_test_add_func("/junit/deep-nesting-is-refused", test_deep_nesting_is_refused);
    g_test_add_func("/judge/no-truncation-of-a-red-is-green", test_no_truncation_of_a_red_is_green);
    return g_test_run();
}
