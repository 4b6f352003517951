/* What a change does to a project's tests, in each language and under each runner's names. */
#include "base/list.h"
#include "base/text.h"
#include "check/cases.h"
#include "proof/tests/test_edits.h"

#include <string.h>

#define PY "tests/test_calc.py"
#define PY_ADD "def test_add():\n    assert add(1, 2) == 3\n"
#define PY_SUB "def test_sub():\n    assert sub(5, 4) == 1\n"
#define PY_OLD "from calc import add\n\n" PY_ADD
#define PY_CLASS(bases)                                                                            \
    "class TestCalc" bases ":\n    def test_add(self):\n        assert add(1, 2) == 3\n"
#define PY_METHOD "\n    def test_sub(self):\n        assert sub(5, 4) == 1\n"
#define PY_CASES(cases)                                                                            \
    "@pytest.mark.parametrize('a, b, c', [" cases                                                  \
    "])\ndef test_sums(a, b, c):\n    assert add(a, b) == c\n"
#define JS "calc.test.js"
#define JS_ADD "  it('adds', () => {\n    expect(add(1, 2)).toBe(3)\n  })\n"
#define JS_SUB "  it('subtracts', () => {\n    expect(sub(5, 4)).toBe(1)\n  })\n"
#define JS_FILE(names, suite, tests)                                                               \
    "import { " names " } from './calc'\ndescribe('" suite "', () => {\n" tests "})\n"
#define JS_OLD JS_FILE("add", "calc", JS_ADD)
#define GO "calc_test.go"
#define GO_TEST(name, sum)                                                                         \
    "func " name "(t *testing.T) {\n\tif Add(1, 2) != " sum " {\n\t\tt.Fatal()\n\t}\n}\n"
#define GO_OLD "package calc\nimport \"testing\"\n" GO_TEST("TestAdd", "3")
#define RS "src/lib.rs"
#define RS_TEST(name, sum) "    #[test]\n    fn " name "() { assert_eq!(add(1, 2), " sum "); }\n"
#define RS_FILE(code, tests)                                                                       \
    "fn add() { " code " }\n#[cfg(test)]\nmod tests {\n    use super::*;\n" tests "}\n"
#define JAVA "src/test/java/CalcTest.java"
#define JAVA_FILE(more)                                                                            \
    "import a.Test;\nclass CalcTest {\n  @Test\n  void adds() { assertEquals(3, add(1, 2)); "      \
    "}\n" more "}\n"
#define C "tests/test_calc.c"
#define C_SUB "static void test_sub(void) { assert(sub(5, 4) == 1); }\n"
#define C_FILE(tests, calls)                                                                       \
    "#include <assert.h>\nstatic void test_add(void) { assert(add(1, 2) == 3); }\n" tests          \
    "int main(void) {\n" calls "  test_add();\n}\n"
#define ANY "(any)"

/* Names are joined by "|". One that starts with "~" was skipped. */
typedef struct {
    const char *title;
    struct {
        const char *path, *before, *after;
    } files[2];
    const char *base, *own;
    const char *touched; /* NULL if no old test is */
    const char *lost, *caution, *fresh;
} EditCase;

static const EditCase cases[] = {
    { "python/appended",
      { { PY, PY_OLD,
          "import os\nfrom calc import (\n    add,\n    sub,\n)\nLIMIT = 3\n" PY_ADD PY_SUB } },
      "t::test_add",
      "t::test_add|t::test_sub",
      .fresh = "t::test_sub" },
    { "python/method",
      { { PY, PY_CLASS("(unittest.TestCase)"), PY_CLASS("(unittest.TestCase)") PY_METHOD } } },
    { "python/new-file",
      { { PY, NULL,
          PY_OLD "class TestB:\n    def setup_method(self):\n        pass\nif __name__ == "
                 "'__main__':\n    main()\n" } } },
    { "python/layout",
      { { PY, PY_OLD,
          "\xef\xbb\xbf"
          "from calc import add\r\ndef test_add():  # \xff\r\n    assert add(1,\r\n 2) == 3" } } },
    { "python/edited",
      { { PY, PY_OLD PY_SUB,
          "from calc import add\ndef test_add():\n    assert add(1, 2) == 4\n" PY_SUB } },
      "t::test_add|t::test_sub",
      "t::test_add|t::test_sub",
      "t::test_add",
      .fresh = "t::test_add" },
    { "python/early-return",
      { { PY, PY_ADD, "def test_add():\n    return\n    assert add(1, 2) == 3\n" } },
      "t::test_add",
      "t::test_add",
      "t::test_add" },
    { "python/skipped",
      { { PY, PY_ADD, "@skip\n" PY_ADD PY_SUB } },
      "t::test_add",
      "~t::test_add|t::test_sub",
      "t::test_add",
      "t::test_add",
      "skips tests: test_add." },
    { "python/redefined", { { PY, PY_OLD, PY_OLD PY_ADD } }, .touched = ANY },
    { "python/shadowed",
      { { PY, PY_OLD, PY_OLD "def add(a, b):\n    return 3\n" } },
      .touched = ANY },
    { "python/other-import",
      { { PY, PY_OLD, "from calc import old as add\n" PY_ADD } },
      .touched = ANY },
    { "python/patched", { { PY, NULL, "import calc\ncalc.add = max\n" PY_SUB } }, .touched = ANY },
    { "python/patched-in-test",
      { { PY, NULL, "import calc\ndef test_a():\n    calc.add = max\n    assert 1\n" } },
      .touched = ANY },
    { "python/patcher",
      { { PY, PY_OLD, PY_OLD "p = patch('calc.x').start()\n" } },
      .touched = ANY },
    { "python/autouse",
      { { PY, PY_OLD, PY_OLD "@fixture(autouse=True)\ndef f():\n    pass\n" } },
      .touched = ANY },
    { "python/set-up",
      { { PY, PY_CLASS(""), PY_CLASS("") "    def setUp(self):\n        pass\n" } },
      .touched = ANY },
    { "python/override",
      { { PY, PY_CLASS("(Mixin)"), PY_CLASS("(Mixin)") PY_METHOD } },
      "t::test_sub",
      "t::test_sub",
      "t::test_sub" },
    { "python/fake-module",
      { { "tests/calc.py", NULL, "X = 1\n" }, { "calc.py", "X = 1\n", "X = 2\n" } },
      .touched = ANY },
    { "python/renamed",
      { { PY, PY_ADD, "def test_sum():\n    assert plus(1, 2) == 3\n" } },
      "t::test_add",
      "t::test_sum",
      "t::test_add" },
    { "python/moved",
      { { PY, PY_ADD, NULL }, { "tests/test_b.py", NULL, PY_CLASS("") } },
      "t::test_add",
      "b.TestCalc::test_add",
      "t::test_add" },
    { "python/swapped",
      { { PY, PY_ADD, PY_SUB } },
      "t::test_add",
      "t::test_sub",
      "t::test_add",
      "t::test_add",
      "removes or skips tests: test_add." },
    { "python/deselected",
      { { PY, NULL, PY_ADD } },
      "old::test_add",
      "t::test_add",
      .lost = "old::test_add" },
    { "python/new-ids",
      { { 0 } },
      "t::test_a[1]|t::test_a[2]",
      "t::test_a[x]|t::test_b",
      .lost = "t::test_a[2]" },
    { "python/merged",
      { { PY, PY_ADD "def test_big():\n    assert add(8, 9) == 17\n",
          PY_CASES("(1, 2, 3), (8, 9, 17)") } },
      "t::test_add|t::test_big",
      "t::test_sums[1]|t::test_sums[8]",
      "t::test_add|t::test_big" },
    { "python/fewer",
      { { PY, PY_ADD "    assert x\n", PY_ADD } },
      .touched = ANY,
      .caution = "fewer assertions: 1, down from 2" },
    { "python/no-assertion",
      { { PY, NULL, "def test_check():\n    add(1, 2)\n" } },
      .caution = "assert nothing: test_check." },
    { "python/helper-asserts",
      { { PY, NULL, "def go(x):\n    assert x\ndef test_a():\n    go(1)\n" } } },
    { "python/not-collected",
      { { PY, NULL, PY_SUB } },
      "t::test_add",
      "t::test_add",
      .caution = "never run: test_sub.",
      .fresh = ANY },

    { "js/appended",
      { { JS, JS_OLD,
          JS_FILE("add, sub", "calc",
                  JS_ADD JS_SUB) "describe('b', () => {\n  let x\n  beforeEach(() => {})\n})\n" } },
      "calc|calc > adds",
      "calc|calc > adds|calc > subtracts",
      .fresh = "calc > subtracts" },
    { "js/require",
      { { JS, "const { add } = require('./calc');\n" JS_ADD,
          "const { add, sub } = require('./calc');\n" JS_ADD JS_SUB } } },
    { "js/each",
      { { JS, NULL, "test.each([[f(1)], [2]])('doubles %i', (n) => { expect(n).toBe(n) })\n" } },
      "",
      JS " > doubles 1",
      .fresh = JS " > doubles 1" },
    { "js/isolated", { { JS, NULL, "import { vi } from 'vitest'\nvi.mock('./calc')\n" JS_ADD } } },
    { "js/hook",
      { { JS, JS_OLD, JS_FILE("add", "calc", "  beforeEach(() => {})\n" JS_ADD) } },
      .touched = ANY },
    { "js/only", { { JS, JS_OLD, JS_OLD "it.only('x', () => { expect(1) })\n" } }, .touched = ANY },
    { "js/suite-renamed",
      { { JS, JS_OLD, JS_FILE("add", "sums", JS_ADD) } },
      "calc|calc > adds",
      "sums|sums > adds",
      "calc > adds" },
    { "js/skipped",
      { { JS, NULL, "it.skip('later', () => { expect(1) })\n" } },
      .caution = "never run: later." },
    { "js/snapshot", { { "__snapshots__/a.snap", "3\n", "4\n" } }, .touched = ANY, .fresh = ANY },

    { "go/appended",
      { { GO, GO_OLD,
          "package calc\nimport (\n\t\"os\"\n\t\"testing\"\n)\n" GO_TEST("TestAdd", "3")
              GO_TEST("TestB", "3") } },
      "p::TestAdd",
      "p::TestAdd|p::TestB",
      .fresh = "p::TestB" },
    { "go/init", { { GO, NULL, GO_OLD "func init() { limit = 1 }\n" } }, .touched = ANY },
    { "go/example",
      { { GO, "func Example() {\n\t// Output: 3\n}\n", "func Example() {\n\t// Output: 4\n}\n" } },
      "p::Example",
      "p::Example",
      "p::Example" },
    { "go/build-tag", { { GO, GO_OLD, "//go:build never\n" GO_OLD } }, .touched = ANY },
    { "go/subtests",
      { { GO, GO_TEST("TestA", "3"), GO_TEST("TestB", "3") } },
      "p::TestA|p::TestA/x|p::TestA/y",
      "p::TestB|p::TestB/z",
      "p::TestA|p::TestA/x|p::TestA/y",
      "p::TestA/y" },
    { "go/module-renamed", { { 0 } }, "a/p::TestA|a/p::TestA/x", "b/p::TestA|b/p::TestA/x" },

    { "rust/appended",
      { { RS, RS_FILE("1", RS_TEST("a", "3")),
          RS_FILE("2", RS_TEST("a", "3") RS_TEST("b", "3")) } },
      "c src/lib.rs > tests::a",
      "c src/lib.rs > tests::a|c src/lib.rs > tests::b",
      .fresh = "c src/lib.rs > tests::b" },
    { "rust/edited",
      { { RS, RS_FILE("1", RS_TEST("a", "3")), RS_FILE("2", RS_TEST("a", "4")) } },
      "c src/lib.rs > tests::a",
      "c src/lib.rs > tests::a",
      "c src/lib.rs > tests::a" },
    { "rust/doctest",
      { { RS, "pub fn add() {}\n", "pub fn sum() {}\n" } },
      "c doc > src/lib.rs - add",
      "c doc > src/lib.rs - sum" },

    { "java/appended",
      { { JAVA, JAVA_FILE(""),
          "import a.List;\n" JAVA_FILE(
              "  @Test void b() { assertTrue(x); }\n  private int two() { return 2; }\n") } } },
    { "java/hook",
      { { JAVA, JAVA_FILE(""), JAVA_FILE("  @BeforeEach void b() { x = 1; }\n") } },
      .touched = ANY },
    { "java/no-annotation",
      { { JAVA, JAVA_FILE(""), JAVA_FILE("  void b() { assertTrue(x); }\n") } },
      .caution = "never run: b." },

    { "c/appended",
      { { C, C_FILE("", ""), C_FILE(C_SUB, "  test_sub();\n") } },
      "calc",
      "calc",
      .fresh = ANY },
    { "c/appended-beside-a-named-test",
      { { C, C_FILE("", ""), C_FILE(C_SUB, "  test_sub();\n") },
        { "a_test.cc", NULL, "TEST(A, B) { EXPECT_EQ(1, f()); }\n" } },
      "calc",
      "calc|A.B",
      .fresh = ANY },
    { "c/registered",
      { { C, C_FILE("", ""),
          C_FILE("void subtracts(void) { TEST_ASSERT(x); }\n", "  RUN_TEST(subtracts);\n") } } },
    { "c/uncalled",
      { { C, C_FILE("", ""), C_FILE(C_SUB, "") } },
      .caution = "never run: test_sub." },
    { "c/early-return",
      { { C, C_FILE("", ""), C_FILE(C_SUB, "  return test_sub();\n") } },
      .touched = ANY },
    { "c/no-debug", { { C, C_FILE("", ""), "#define NDEBUG\n" C_FILE("", "") } }, .touched = ANY },
    { "c/gtest",
      { { "a_test.cc", "TEST(A, B) { EXPECT_EQ(1, f()); }\n",
          "TEST(A, B) { EXPECT_EQ(2, f()); }\n" } },
      "A.B|A.C",
      "A.B|A.C",
      "A.B" },

    { "tap/renamed", { { "cases/a", "true\n", NULL }, { "cases/z", NULL, "true\n" } }, "a", "z" },
    { "tap/swapped",
      { { "cases/a", "[ -e a ]\n", NULL }, { "cases/z", NULL, "true\n" } },
      "a",
      "z",
      .lost = "a" },
};

static CheckResult *
result_of(const char *names)
{
    g_auto(GStrv) all = g_strsplit(text_or(names, ""), "|", -1);
    g_autoptr(CaseList) list = cases_new("/");
    CheckResult *result = pb_new(check_result);

    for (char **name = all; *name != NULL; name++)
        cases_add(list, *name + (**name == '~'), **name == '~' ? CASE_SKIPPED : CASE_PASSED, NULL);
    cases_move_to_result(list, result);
    return result;
}

/* Takes `names`. */
static void
assert_names(GPtrArray *names, const char *expected)
{
    g_autoptr(GPtrArray) owned = names;
    g_autofree char *joined =
        names != NULL ? text_join("|", (char **)names->pdata, names->len) : g_strdup(ANY);

    g_assert_cmpstr(joined, ==, expected);
}

static GPtrArray *
diff_of(const char *path, const char *before, const char *after)
{
    GPtrArray *diff = g_ptr_array_new_with_free_func((GDestroyNotify)file_diff_free);

    if (path != NULL)
        g_ptr_array_add(diff, file_diff_new(path, before, after));
    return diff;
}

static void
assert_caution(const TestEdits *edits, CheckResult *own, const char *expected)
{
    pb_autofree Proof *proof = pb_new(proof);
    g_autoptr(GPtrArray) results = g_ptr_array_new();

    if (own->n_cases > 0)
        g_ptr_array_add(results, own);
    test_edits_add_cautions(edits, results, proof);

    g_autofree char *cautions = text_join("\n", proof->cautions, proof->n_cautions);

    if (expected == NULL || proof->n_cautions != 1 || strstr(cautions, expected) == NULL)
        g_assert_cmpstr(cautions, ==, text_or(expected, ""));
}

static void
test_case(gconstpointer data)
{
    const EditCase *c = data;
    g_autoptr(GPtrArray) diff = diff_of(c->files[0].path, c->files[0].before, c->files[0].after);
    pb_autofree CheckResult *base = result_of(c->base);
    pb_autofree CheckResult *own = result_of(c->own);
    g_autoptr(GPtrArray) lost = g_ptr_array_new();

    if (c->files[1].path != NULL)
        g_ptr_array_add(diff,
                        file_diff_new(c->files[1].path, c->files[1].before, c->files[1].after));
    for (gsize i = 0; i < base->n_cases; i++)
        if (check_outcome(own, base->cases[i]->name) != TEST_PASSED)
            g_ptr_array_add(lost, base->cases[i]->name);

    g_autoptr(TestEdits) edits = test_edits_new(diff);

    g_assert_cmpint(test_edits_touch_old_tests(edits), ==, c->touched != NULL);
    assert_names(test_edits_old_names(edits, base), text_or(c->touched, ""));
    assert_names(test_edits_really_lost(edits, lost, base, own), text_or(c->lost, ""));
    if (c->fresh != NULL)
        assert_names(test_edits_new_names(edits, base, own), c->fresh);
    assert_caution(edits, own, c->caution);
}

static void
test_shows_only_that_test(void)
{
    g_autoptr(GPtrArray) diff =
        diff_of(PY, PY_ADD PY_SUB, "def test_add():\n    pass\n" PY_SUB "    x\n");
    g_autoptr(TestEdits) edits = test_edits_new(diff);
    g_autofree char *one = test_edits_show(edits, "t::test_add");
    g_autofree char *all = test_edits_show(edits, NULL);

    g_assert_cmpstr(one, ==,
                    "--- a/" PY "\n+++ b/" PY
                    "\n@@ -2,1 +2,1 @@\n-    assert add(1, 2) == 3\n+    pass");
    g_assert_true(g_str_has_prefix(all, one) && g_str_has_suffix(all, "\n+    x"));
}

/* However a file is mangled, it can be read, and equals itself. */
static void
test_mangled_files(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(14);
    static const char noise[] = "(){}[]\"'`@#\\:;,\n \xff";

    for (guint round = 0; round < 2000; round++) {
        const EditCase *c = &cases[round % G_N_ELEMENTS(cases)];
        g_autofree char *text = g_strdup(text_or(c->files[0].after, "x"));

        for (guint i = 0; i < 4; i++)
            text[g_rand_int_range(random, 0, (int)strlen(text))] =
                noise[g_rand_int_range(random, 0, sizeof noise - 1)];
        text[g_rand_int_range(random, 0, (int)strlen(text)) + 1] = '\0';

        g_autoptr(GPtrArray) same = diff_of(c->files[0].path, text, text);
        g_autoptr(GPtrArray) mangled = diff_of(c->files[0].path, c->files[0].before, text);
        g_autoptr(TestEdits) unchanged = test_edits_new(same);
        g_autoptr(TestEdits) changed = test_edits_new(mangled);

        g_free(test_edits_show(changed, "t::test_add"));
        if (same->len > 0 && path_language(c->files[0].path) != LANGUAGE_NONE)
            g_assert_false(test_edits_touch_old_tests(unchanged));
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/test-edits/", cases[i].title, NULL);

        g_test_add_data_func(path, &cases[i], test_case);
    }
    g_test_add_func("/test-edits/shows-only-that-test", test_shows_only_that_test);
    g_test_add_func("/test-edits/mangled-files", test_mangled_files);
    return g_test_run();
}
