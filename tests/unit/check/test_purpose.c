/* Which checks run tests, and which files the generic canary spoils. */
#include "base/text.h"
#include "check/canary.h"
#include "check/config.h"

static const struct {
    char *name, *run;
    CheckConfig__Format format;
    gboolean runs_tests;
} checks[] = {
    { "tests", "make", .runs_tests = TRUE },
    { "all", "ruff check . && pytest", .runs_tests = TRUE },
    { "build", "mvn -B package", .runs_tests = TRUE },
    { "build", "make && make test", .runs_tests = TRUE },
    { "build", "./ci.sh", CHECK_CONFIG__FORMAT__TAP, .runs_tests = TRUE },
    { "build", "make" },
    { "a", "./ci.sh", CHECK_CONFIG__FORMAT__LINT },
    { "a", "cd web && npx tsc --noEmit 2>&1; uv run mypy src tests" },
    { "a", "ruff check --output-format=junit >\"$NIGHTSHIFT_REPORT\"",
      CHECK_CONFIG__FORMAT__JUNIT },
    { "typecheck", "pnpm run check:types" },
};

static void
test_runs_tests(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(checks); i++) {
        CheckConfig check = CHECK_CONFIG__INIT;

        check.name = checks[i].name;
        check.run = checks[i].run;
        check.format = checks[i].format;
        g_test_message("%s: %s", check.name, check.run);
        g_assert_cmpint(check_runs_tests(&check), ==, checks[i].runs_tests);
    }
}

static void
test_spoiled_files(void)
{
    static const char *const projects[][2] = {
        { "a.py conftest.py tests/test_a.py tests/util.py README.md ci.sh", "a.py" },
        { "a.ts a.test.ts vitest.config.ts package.json .husky/x.sh", "a.ts" },
        { "tests/test_a.py tests/conftest.py", "tests/test_a.py" },
        { "prices.csv Makefile ci.sh", "prices.csv" },
    };
    CheckConfig check = CHECK_CONFIG__INIT;

    check.run = "sh ci.sh";
    for (gsize i = 0; i < G_N_ELEMENTS(projects); i++) {
        g_auto(GStrv) paths = g_strsplit(projects[i][0], " ", -1);
        const GPtrArray tracked = { (gpointer *)paths, g_strv_length(paths) };
        g_autoptr(GPtrArray) chosen = canary_choose_files(&check, &tracked);
        g_autofree char *names = text_join(" ", (char **)chosen->pdata, chosen->len);

        g_assert_cmpstr(names, ==, projects[i][1]);
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/config/runs-tests", test_runs_tests);
    g_test_add_func("/canary/spoiled-files", test_spoiled_files);
    return g_test_run();
}
