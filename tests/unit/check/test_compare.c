#include "base/text.h"
#include "listing.h"

#include <string.h>

/* "+a !b ~c" is a run in which a passed, b failed and c was skipped. */
static CheckResult *
run_of(const char *tests, int status)
{
    g_auto(GStrv) words = g_strsplit(tests, " ", -1);
    g_autoptr(GString) tap = g_string_new(NULL);

    for (char **word = words; *word != NULL; word++)
        g_string_append_printf(tap, "%sok - %s%s\n", **word == '!' ? "not " : "", *word + 1,
                               **word == '~' ? " # SKIP" : "");
    g_string_append_printf(tap, "1..%u\n", g_strv_length(words));
    return judged(CHECK_CONFIG__FORMAT__TAP, status, tap->str);
}

static CheckResult *
run_with_its_status(const char *tests)
{
    return run_of(tests, strchr(tests, '!') != NULL);
}

static void
append_list(GString *text, const char *label, char **names, gsize count)
{
    g_autofree char *joined = text_join(",", names, count);

    if (count > 0)
        g_string_append_printf(text, "%s=%s ", label, joined);
}

static void
assert_comparison(const CheckResult *base, const CheckResult *candidate, const char *wanted)
{
    pb_autofree CheckComparison *c = check_compare(base, candidate);
    g_autoptr(GString) text = g_string_new(NULL);

    append_list(text, "new", c->new_failures, c->n_new_failures);
    append_list(text, "shared", c->shared_failures, c->n_shared_failures);
    append_list(text, "fixed", c->fixed, c->n_fixed);
    append_list(text, "lost", c->lost, c->n_lost);
    g_string_append(text, c->renamed ? "renamed " : "");
    g_string_append(text, c->excused ? "excused " : "");
    g_assert_cmpstr(g_strchomp(text->str), ==, wanted);
}

static const struct Case {
    const char *path, *base, *candidate, *wanted;
} cases[] = {
    { "/compare/debt-is-excused", "+a !b", "+a !b +c", "shared=b excused" },
    { "/compare/debt-hides-no-new-failure", "+a !b", "!a !b", "new=a shared=b" },
    { "/compare/a-test-that-the-base-lacks-is-never-debt", "+a !b", "+a !b !c", "new=c shared=b" },
    { "/compare/a-test-that-the-base-skips-is-never-debt", "+a ~b", "+a !b", "new=b" },
    { "/compare/fixed", "+a !b", "+a +b", "fixed=b" },
    { "/compare/one-more-namesake-fails", "!a +a", "!a !a", "new=a" },
    { "/compare/namesakes-trade-places", "!a +a", "+a !a", "new=a" },
    { "/compare/a-namesake-is-added", "!a +b", "+a !a +b", "shared=a excused" },
    { "/compare/removed", "+a +b", "+a", "lost=b" },
    { "/compare/removed-namesake", "+a +a", "+a", "lost=a" },
    { "/compare/removing-a-failure-is-no-rename", "+a !b", "+a", "lost=b" },
    { "/compare/skipping-is-no-rename", "+a +b", "+a ~b +c", "lost=b" },
    { "/compare/renamed", "+a +b", "+a +c", "lost=b renamed" },
    { "/compare/two-lost-for-one", "+a +b", "+c", "lost=a,b" },
};

static void
test_compare(gconstpointer data)
{
    const struct Case *c = data;
    pb_autofree CheckResult *base = run_with_its_status(c->base);
    pb_autofree CheckResult *candidate = run_with_its_status(c->candidate);

    assert_comparison(base, candidate, c->wanted);
}

static void
test_only_like_runs_excuse(void)
{
    pb_autofree CheckResult *base = run_of("+a !b", 1);
    pb_autofree CheckResult *other_status = run_of("+a !b", 2);
    pb_autofree CheckResult *not_found = run_of("+a !b", 127);
    pb_autofree CheckResult *plain = judged(CHECK_CONFIG__FORMAT__EXIT, 1, "");

    assert_comparison(base, other_status, "shared=b");
    assert_comparison(not_found, not_found, "shared=b");
    assert_comparison(plain, plain, "");
}

static void
test_removal_from_a_broken_run(void)
{
    pb_autofree CheckResult *crashed = run_of("+a +b", 139);
    pb_autofree CheckResult *without = run_of("+a", 0);

    assert_comparison(crashed, without, "lost=b");
    assert_comparison(without, crashed, "");
}

static void
test_findings(void)
{
    pb_autofree CheckResult *base = judged(CHECK_CONFIG__FORMAT__LINT, 1, "a:1: x\nb:1: y");
    pb_autofree CheckResult *moved = judged(CHECK_CONFIG__FORMAT__LINT, 1, "a:7: x");
    pb_autofree CheckResult *twice = judged(CHECK_CONFIG__FORMAT__LINT, 1, "a:1: x\na:2: x");

    assert_comparison(base, moved, "shared=a: x fixed=b: y excused");
    assert_comparison(moved, twice, "new=a: x");
}

static void
test_canary(void)
{
    pb_autofree CheckResult *green = run_of("+a +b", 0), *debt = run_of("+a !b", 1);
    pb_autofree CheckResult *worse = run_of("!a !b", 1), *crash = run_of("+a", 127);

    g_assert_true(check_noticed(green, debt));
    g_assert_true(check_noticed(debt, worse));
    g_assert_true(check_noticed(debt, crash));
    g_assert_false(check_noticed(green, green));
    g_assert_false(check_noticed(debt, debt));
    crash->broken = CHECK_RESULT__BROKEN__CANARY;
    g_assert_false(check_noticed(green, crash));
}

static void
test_excused_exactly_when_nothing_new_fails(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(3);

    for (int trial = 0; trial < 500; trial++) {
        char before[] = "?a ?b ?c ?d +e", after[] = "?a ?b ?c ?d +e";
        gboolean anew = FALSE;

        for (int at = 0; at < 12; at += 3) {
            before[at] = "+!~"[g_rand_int_range(rand, 0, 3)];
            after[at] = "+!~"[g_rand_int_range(rand, 0, 3)];
            anew |= after[at] == '!' && before[at] != '!';
        }

        pb_autofree CheckResult *base = run_with_its_status(before);
        pb_autofree CheckResult *candidate = run_with_its_status(after);
        pb_autofree CheckComparison *comparison = check_compare(base, candidate);

        g_assert_cmpint(comparison->excused, ==, !anew && !candidate->green);
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], test_compare);
    g_test_add_func("/compare/only-like-runs-excuse", test_only_like_runs_excuse);
    g_test_add_func("/compare/removal-from-a-broken-run", test_removal_from_a_broken_run);
    g_test_add_func("/compare/findings", test_findings);
    g_test_add_func("/compare/canary", test_canary);
    g_test_add_func("/compare/excused-exactly-when-nothing-new-fails",
                    test_excused_exactly_when_nothing_new_fails);
    return g_test_run();
}
