#include "scratch.h"

#include "../shell.h"
#include "base/pb.h"
#include "base/site.h"
#include "base/text.h"
#include "config/load.h"

#define PACKAGE(test) "package.json", ("{\"scripts\": {\"test\": \"" test "\"}}")
#define LATER                                                                                      \
    "setup: if grep -qs 'ependencies\"' package.json; then npm install --no-package-lock; fi|"
#define PYTEST "pyproject.toml", "[tool.pytest.ini_options]\n"

/* What is detected besides the target, with only git in PATH unless `then` adds to ../bin. */
static const struct Case {
    const char *path;
    const char *files[9];
    const char *then;
    const char *detected;
} cases[] = {
    { "/detect/nothing", { "README", "" }, .detected = "" },
    { "/detect/npm",
      { PACKAGE("mocha"), "package-lock.json", "" },
      .detected = "setup: npm ci|check tests: npm test" },
    { "/detect/typecheck",
      { "package.json", "{\"scripts\": {\"test\": \"ava\", \"typecheck\": \"tsc --noEmit\"}}" },
      .detected = LATER
      "check tests: npm test|check typecheck: npm run typecheck >\"$NIGHTSHIFT_REPORT\"" },
    { "/detect/typecheck-beside-make",
      { "package.json", "{\"scripts\": {\"check-types\": \"flow\"}}", "Makefile", "test:\n" },
      .detected = "check tests: make test|check typecheck: npm run check-types" },
    { "/detect/typecheck-that-watches",
      { "package.json", "{\"scripts\": {\"test\": \"ava\", \"tsc\": \"tsc -w\"}}" },
      .detected = LATER "check tests: npm test" },
    { "/detect/npm-jest",
      { PACKAGE("jest --ci"), "package-lock.json", "" },
      .detected = "setup: npm ci|check tests: npm test --" },
    { "/detect/pnpm-compound",
      { PACKAGE("tsc && vitest"), "pnpm-lock.yaml", "" },
      .detected = "setup: pnpm install --frozen-lockfile|check tests: pnpm test" },
    { "/detect/yarn-berry",
      { PACKAGE("ava"), "yarn.lock", "", ".yarnrc.yml", "" },
      .detected = "setup: yarn install --immutable|check tests: yarn test" },
    { "/detect/declared-manager-wins",
      { "package.json", "{\"packageManager\": \"npm@10\"}", "yarn.lock", "", "package-lock.json",
        "" },
      .detected = "setup: npm ci" },
    { "/detect/node-runner",
      { PACKAGE("node --test test/") },
      .detected = LATER "check tests: node --test test/" },
    { "/detect/npm-placeholder",
      { PACKAGE("echo Error: no test specified && exit 1") },
      .detected = "" },
    { "/detect/uncommitted-lockfile",
      { "package.json", "{\"dependencies\": {\"a\": \"1\"}}" },
      "touch package-lock.json",
      "setup: npm install --no-package-lock" },
    { "/detect/uv",
      { PYTEST, "uv.lock", "name = \"pytest\"" },
      .detected = "setup: uv sync --frozen|check tests: uv run --no-sync python -m pytest" },
    { "/detect/venv",
      { "tests/test_a.py", "" },
      "mkdir .venv; touch .venv/pyvenv.cfg",
      "copy: .venv|check tests: .venv/bin/python -m pytest" },
    { "/detect/src-layout",
      { PYTEST, "src/a.py", "" },
      "ln -s git ../bin/pytest; ln -s git ../bin/python3",
      "check tests: PYTHONPATH=src:. python3 -m pytest" },
    { "/detect/unittest",
      { "tests/test_a.py", "class A(TestCase): pass" },
      .detected = "check tests: python3 -m unittest discover -s tests" },
    { "/detect/no-pytest-anywhere",
      { "test_a.py", "", "requirements.txt", "" },
      .detected = "setup: python3 -m venv --system-site-packages .venv && .venv/bin/pip install "
                  "--quiet pytest -r requirements.txt|check tests: .venv/bin/python -m pytest" },
    { "/detect/two-languages",
      { "go.mod", "", "Cargo.toml", "[workspace]\n" },
      .detected = "check tests: go|check cargo: cargo test --workspace" },
    { "/detect/cmake",
      { "CMakeLists.txt", "include(CTest)\n", "Makefile", "test:\n" },
      "ln -s git ../bin/cmake",
      "check tests: ctest" },
    { "/detect/make",
      { "Makefile", "test := x\nall check: a\n" },
      .detected = "check tests: make check" },
    { "/detect/script", { "test.sh", "#!/bin/sh\n" }, .detected = "check tests: ./test.sh" },
    { "/detect/c-with-python-tests",
      { "CMakeLists.txt", "enable_testing()", "requirements.txt", "", "tests/test_a.py",
        "TestCase" },
      .detected = "check tests: python3 -m unittest discover -s tests|check ctest: ctest" },
    { "/detect/own-check-needs-no-pytest",
      { "test_a.py", "", CONFIG_FILE_NAME, "checks: make" },
      .detected = "" },
    { "/detect/own-check-gets-the-lockfile",
      { PACKAGE("jest"), "package-lock.json", "", CONFIG_FILE_NAME, "checks: make" },
      .detected = "setup: npm ci" },
    { "/detect/agent", { "README", "" }, "ln -s git ../bin/codex", "agent: codex, in 2 lanes" },
    { "/detect/the-file-has-the-last-word",
      { PACKAGE("ava"), "yarn.lock", "", CONFIG_FILE_NAME, "setup: none\nchecks: none" },
      .detected = "" },
};

/* What is detected after a night on `files`, in which a task did `change`. */
static const struct Later {
    const char *path;
    const char *files[5];
    const char *change, *detected;
} later[] = {
    { "/later/a-language-joins-make",
      { "Makefile", "test:\n" },
      "touch go.mod",
      "check tests: go|check make: make test" },
    { "/later/a-better-goal-replaces-nothing",
      { "Makefile", "check:\n" },
      "echo test: >>Makefile",
      "check tests: make check" },
    { "/later/a-script-replaces-nothing",
      { "pom.xml", "" },
      "touch test.sh",
      "check tests: mvn -B test" },
    { "/later/a-package-does-not-wrap-ctest",
      { "CMakeLists.txt", "enable_testing()", "go.mod", "" },
      "touch setup.py",
      "check tests: go|check ctest: ctest" },
    { "/later/loose-python-tests-stay",
      { "test_a.py", "TestCase" },
      "echo test: >Makefile",
      "check tests: python3 -m unittest discover" },
    { "/later/what-is-gone-is-dropped",
      { "Makefile", "test:\n" },
      "echo all: >Makefile; touch go.mod",
      "check tests: go" },
};

/* `init` spells out two things that are defaults, which is all that may differ. */
static void
assert_starter_means_the_same(const Scratch *scratch, Config *detected)
{
    g_autofree char *text = starter_config(detected);
    g_autoptr(GError) error = NULL;

    scratch_write(CONFIG_FILE_NAME, text);

    pb_autofree Config *written = config_load(scratch->root, NULL, NULL, NULL, &error);

    g_assert_no_error(error);
    g_assert_cmpfloat(written->budget->stop_usd, ==, detected->budget->stop_usd);
    pb_set_message(&written->budget, detected->budget);
    detected->repos[0]->has_mode = TRUE;
    g_assert_true(pb_equal(written, detected));
}

static void
use_bare_path(const Scratch *scratch)
{
    g_autofree char *bin = g_canonicalize_filename("../bin", scratch->root);

    scratch_sh("mkdir ../bin; ln -s \"$(command -v git)\" ../bin/git");
    g_setenv("PATH", bin, TRUE);
}

static Config *
assert_detects(const Scratch *scratch, const char *expected)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    Config *config = config_load(scratch->root, NULL, NULL, lines, &error);

    g_assert_no_error(error);
    g_assert_cmpstr(lines->pdata[0], ==, "target: main");

    g_autofree char *detected = text_join("|", (char **)lines->pdata + 1, lines->len - 1);

    g_assert_cmpstr(detected, ==, expected);
    return config;
}

static void
test_case(gconstpointer data)
{
    const struct Case *c = data;
    g_autoptr(Scratch) scratch = scratch_new(c->files);

    use_bare_path(scratch);
    scratch_sh(text_or(c->then, ":"));

    pb_autofree Config *config = assert_detects(scratch, c->detected);

    if (!g_file_test(CONFIG_FILE_NAME, G_FILE_TEST_EXISTS))
        assert_starter_means_the_same(scratch, config);
}

static void
test_later(gconstpointer data)
{
    const struct Later *c = data;
    g_autoptr(Scratch) scratch = scratch_new(c->files);
    g_autofree char *state = g_canonicalize_filename("../state", scratch->root);

    use_bare_path(scratch);
    g_setenv(SITE_STATE_VARIABLE, state, TRUE);

    pb_autofree Config *first = config_load(scratch->root, NULL, NULL, NULL, NULL);

    g_assert_true(config_save_detected(first, NULL));
    scratch_sh(c->change);
    scratch_sh("git add -A; git commit -qm task");
    for (int night = 2; night <= 3; night++) {
        pb_autofree Config *config = assert_detects(scratch, c->detected);

        g_assert_true(config_save_detected(config, NULL));
    }
    g_unsetenv(SITE_STATE_VARIABLE);
}

static void
test_a_killed_git_drops_no_check(void)
{
    g_autoptr(Scratch) scratch =
        scratch_new((const char *[]){ PACKAGE("ava"), "go.mod", "", NULL });
    g_autoptr(GError) error = NULL;

    g_setenv("PATH", "/usr/local/bin:/usr/bin:/bin", TRUE); /* The other cases leave only git. */
    shell_kill_git(scratch->root, "*cat-file*", 1);
    g_assert_null(config_load(scratch->root, NULL, NULL, NULL, &error));
    g_assert_true(g_str_has_suffix(error->message, "git cat-file was killed"));
    g_assert_true(shell_spare_git(scratch->root));
}

int
main(int argc, char **argv)
{
    g_setenv("HOME", "/nonexistent", TRUE);
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], test_case);
    for (gsize i = 0; i < G_N_ELEMENTS(later); i++)
        g_test_add_data_func(later[i].path, &later[i], test_later);
    g_test_add_func("/detect/a-killed-git", test_a_killed_git_drops_no_check);
    return g_test_run();
}
