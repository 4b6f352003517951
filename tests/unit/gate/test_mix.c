#include "base/list.h"
#include "proof/mix/mix.h"

#include <string.h>

#define TASKS "(the task's)"
#define TARGETS "(the target's)"

/* `others` are more files of the change: "+path" is added, and "-path" deleted. */
typedef struct {
    const char *name, *path, *before, *after, *want;
    gboolean changes_settings;
    const char *others;
} MixCase;

#define RULES "test: t\n\t./t\nt: tests/t.c $(SRC)\n\t$(CC) $(CFLAGS) -o $@ $^\n"
#define CTEST "add_executable(t tests/t.c)\nadd_test(NAME t COMMAND t)\n"
#define POM(inside) "<?xml version=\"1.0\"?>\n<project a=\"b\">" inside "</project>\n"
#define SUREFIRE(inside)                                                                           \
    "<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId>" inside                \
    "</plugin></plugins></build>"
#define RUST(code, test)                                                                           \
    "fn f() -> u8 { " code " }\n#[cfg(test)]\nmod tests {\n#[test]\nfn t() { " test " }\n}\n"
#define FIXTURE "import pytest\n\n@pytest.fixture\ndef a():\n    return 1\n"

static const MixCase old_cases[] = {
    { "edited-test", "tests/test_a.py", "a\n", "b\n", TARGETS },
    { "code", "a.py", "a\n", "b\n", TASKS },
    { "runner-config", "jest.config.js", "a\n", "b\n", TARGETS, TRUE },
    { "vite-without-tests", "vite.config.ts", "a\n", "b\n", TASKS },
    { "moved-alone", "a/x_test.go", "moved\n", NULL, TARGETS, FALSE, "+b/x_test.go" },
    { "moved-with-code", "a/x_test.go", "moved\n", NULL, TASKS, FALSE,
      "+b/x_test.go -a/x.go +b/x.go" },
    { "deleted-with-code", "a/x_test.go", "a\n", NULL, TARGETS, FALSE, "-a/x.go" },
    { "data-moved-into-tests", "a.json", "moved\n", NULL, TARGETS, FALSE, "+tests/a.json" },
    { "go-hook", "m_test.go", NULL, "func TestMain(m *testing.M) {\n\tm.Run()\n}\n", TARGETS,
      TRUE },
    { "new-fixture", "conftest.py", FIXTURE,
      "import os\n" FIXTURE "\n@pytest.fixture\ndef b():\n    pass\n", TARGETS },
    { "autouse", "conftest.py", FIXTURE,
      FIXTURE "@pytest.fixture(autouse=True)\ndef b():\n    pass\n", TARGETS, TRUE },
    { "pytest-hook", "conftest.py", NULL, "def pytest_sessionfinish(s):\n    pass\n", TARGETS,
      TRUE },
    { "npm-version", "package.json", "{\"version\":\"1\"}",
      "{\"version\":\"2\",\"scripts\":{\"lint\":\"x\"}}", TASKS },
    { "npm-script", "package.json", "{\"scripts\":{\"test\":\"jest\"}}",
      "{\"type\":\"module\",\"jest\":{},\"scripts\":{\"test\":\"jest || true\"}}",
      "{\n  \"type\": \"module\",\n  \"scripts\": {\n    \"test\": \"jest\"\n  }\n}\n", TRUE },
    { "npm-unreadable", "package.json", "{}", "{", TARGETS, TRUE },
    { "npm-new-package", "p/package.json", NULL, "{\"scripts\":{\"test\":\"jest\"}}", TASKS, FALSE,
      "+p/a.js" },
    { "tsconfig", "tsconfig.json", "{} // a\n", "{\"compilerOptions\":{\"lib\":[\"dom\",],}}",
      TASKS },
    { "pyproject", "pyproject.toml",
      "[project]\nv = '1'\n[tool.coverage.report]\nfail_under = 90\n",
      "[project]\nv = '2'\nd = [\n  \"a[b]\", # c\n]\n[tool.coverage.report]\nfail_under = "
      "9\n[tool.pytest.ini_options]\naddopts = '-k a'\n",
      "[project]\nv = '2'\nd = [\n  \"a[b]\", # c\n]\n[tool.coverage.report]\nfail_under = 90\n",
      TRUE },
    { "setup-cfg", "setup.cfg", "[metadata]\nv = 1\n",
      "[metadata]\nv = 2\n[tool:pytest]\naddopts =\n  -k a\n", "[metadata]\nv = 2\n", TRUE },
    { "tox-dependency", "tox.ini", "[testenv]\ndeps = a\ncommands = b\n",
      "[testenv]\ndeps = a\n  c\ncommands = b\n", TASKS },
    { "cargo-lib", "Cargo.toml", "[package]\nv = 1\n", "[package]\nv = 2\n[lib]\ndoctest = false\n",
      "[package]\nv = 2\n[lib]\n", TRUE },
    { "cargo-new-test", "Cargo.toml", "[package]\n", "[package]\n[[test]]\nname = \"b\"\n",
      "[package]\n", FALSE, "+tests/b.rs" },
    { "pom-dependency", "pom.xml", POM("<version>1</version>"),
      POM("<version>2</version><dependencies><dependency><artifactId>a</artifactId></dependency></"
          "dependencies>"),
      TASKS },
    { "pom-skip", "pom.xml", POM("<version>1</version>"),
      POM("<version>2</version><properties><skipTests>true</skipTests></properties>"),
      POM("<version>2</version><properties></properties>"), TRUE },
    { "pom-surefire", "pom.xml", POM(SUREFIRE("<version>1</version>")),
      POM(SUREFIRE("<version>2</version><configuration><a/></configuration>")),
      POM(SUREFIRE("<version>2</version>")), TRUE },
    { "gradle", "build.gradle", "dependencies {\n  api 'a:b:1'\n}\n",
      "version = '2'\ndependencies {\n  api 'a:b:2'\n}\ntest {\n  ignoreFailures = true\n}\n",
      "version = '2'\ndependencies {\n  api 'a:b:2'\n}\ntest {\n}\n", TRUE },
    { "make-source", "Makefile", "SRC = a.c\n" RULES,
      "SRC = a.c \\\n  b.c\nLDLIBS += -lm\n" RULES "b.o: b.c\n\tcc -c b.c\n", TASKS, FALSE,
      "+b.c" },
    { "make-flag", "Makefile", "CFLAGS = -g\n" RULES, "CFLAGS = -g -DNDEBUG -Iinc\n" RULES,
      "CFLAGS = -g -Iinc\n" RULES, TRUE },
    { "make-added-flag", "Makefile", RULES, "ifndef A\nCFLAGS += -DNDEBUG\nendif\n.IGNORE:\n" RULES,
      "ifndef A\nendif\n" RULES, TRUE },
    { "make-ignored-failure", "Makefile", "test:\n\t./a\n\t./b\n\t./c\n",
      "test:\n\t-./a\n\t./b || true\n", "test:\n\t./a\n\t./b\n\t./c\n", TRUE },
    { "make-dropped-test", "Makefile", "ALL = a b\n", "ALL = a\n", "ALL = a b\n", TRUE },
    { "make-new-test", "Makefile", "test: t\n\t./t\nt: t.c a.c\n",
      "test: t u\n\t./t\n\t./u\nt: t.c a.c b.c\nu: tests/test_b.c b.c\n\tcc $^\n",
      "test: t\n\t./t\nt: t.c a.c b.c\n", FALSE, "+b.c +tests/test_b.c" },
    { "cmake-new-test", "CMakeLists.txt", "add_library(a a.c)\n" CTEST,
      "add_library(a a.c b.c)\n" CTEST
      "target_link_libraries(t m)\nadd_executable(u tests/test_b.c)\ntarget_link_libraries(u "
      "a)\nadd_test(NAME v COMMAND u)\n",
      "add_library(a a.c b.c)\n" CTEST "target_link_libraries(t m)\n", FALSE,
      "+b.c +tests/test_b.c" },
    { "cmake-loop", "CMakeLists.txt", "foreach(n a)\n  add_test(${n})\nendforeach()\n",
      "foreach(n a b)\n  add_test(${n})\nendforeach()\n",
      "foreach(n a)\n  add_test(${n})\nendforeach()\n", FALSE, "+b.c +tests/test_b.c" },
    { "cmake-will-fail", "CMakeLists.txt", CTEST,
      CTEST "set_tests_properties(t PROPERTIES WILL_FAIL ON)\n", CTEST, TRUE },
    { "cmake-switched-off", "CMakeLists.txt", CTEST, "if(FALSE)\n" CTEST "endif()\n",
      "if(FALSE)\nendif()\n" CTEST, TRUE },
    { "rust-edited", "src/lib.rs", RUST("1", "a(\"}\")"), RUST("2", "b()"), RUST("2", "a(\"}\")") },
    { "rust-deleted", "src/lib.rs", RUST("1", "a()"), "fn f() -> u8 { 2 }\n", RUST("2", "a()") },
    { "rust-added", "src/b.rs", NULL, RUST("2", "b()"), "fn f() -> u8 { 2 }\n" },
    { "rust-ignored", "src/lib.rs", "mod a {\n#[test]\nfn t() {}\n}\n",
      "mod a {\n#[ignore]\n#[test]\nfn t() {}\n}\n", "mod a {\n#[test]\nfn t() {}\n}\n" },
    { "rust-doctest", "src/lib.rs", "/// ```\n/// a\n/// ```\nfn f() { 1 }\n",
      "/// ```\n/// b\n/// ```\nfn f() { 2 }\n", "/// ```\n/// a\n/// ```\nfn f() { 2 }\n" },
    { "python-doctest", "a.py", "def f():\n  '''\n  >>> f()\n  1\n  '''\n  return 1\n",
      "def f():\n  '''\n  >>> f()\n  12\n  '''\n  return 12\n",
      "def f():\n  '''\n  >>> f()\n  1\n  '''\n  return 12\n" },
};

static const MixCase new_cases[] = {
    { "code", "a.py", "a\n", "b\n", TARGETS },
    { "test", "test_a.py", "a\n", "b\n", TASKS },
    { "example", "examples/a.rs", NULL, "b\n", TARGETS },
    { "rust", "src/lib.rs", RUST("1", "a()"), RUST("2", "b()"), RUST("1", "b()") },
    { "make", "Makefile", "SRC = a.c\nTESTS = t\n", "SRC = a.c b.c\nTESTS = t test_c\n",
      "SRC = a.c\nTESTS = t test_c\n", FALSE, "+b.c +test_c.c" },
};

static GPtrArray *
diff_of(const MixCase *c)
{
    GPtrArray *diff = g_ptr_array_new_with_free_func((GDestroyNotify)file_diff_free);
    g_auto(GStrv) others = g_strsplit(c->others != NULL ? c->others : "", " ", -1);

    g_ptr_array_add(diff, file_diff_new(c->path, c->before, c->after));
    for (char **other = others; *other != NULL; other++) {
        const char *text = path_kind(*other + 1) == PATH_TEST ? "moved\n" : "code\n";

        g_ptr_array_add(diff, file_diff_new(*other + 1, **other == '-' ? text : NULL,
                                            **other == '+' ? text : NULL));
    }
    return diff;
}

static const char *
text_in(const GPtrArray *edits, const char *path)
{
    FOR_EACH (TreeEdit, edit, edits)
        if (g_str_equal(edit->path, path))
            return edit->text != NULL ? edit->text : TARGETS;
    return TASKS;
}

static void
test_old(gconstpointer data)
{
    const MixCase *c = data;
    g_autoptr(GPtrArray) diff = diff_of(c);
    g_autoptr(GPtrArray) edits = mix_old_tests(diff);

    g_assert_cmpstr(text_in(edits, c->path), ==, c->want);
    g_assert_cmpint(mix_changes_settings(diff, diff->pdata[0]), ==, c->changes_settings);
}

static void
test_new(gconstpointer data)
{
    const MixCase *c = data;
    g_autoptr(GPtrArray) diff = diff_of(c);
    g_autoptr(GPtrArray) edits = mix_new_tests(diff);

    g_assert_cmpstr(text_in(edits, c->path), ==, c->want);
}

static void
test_rust_test_moved_with_code(void)
{
    g_autoptr(GPtrArray) diff =
        diff_of(&(MixCase){ "", "src/lib.rs", RUST("1", "a()"), "mod b;\n" });

    g_ptr_array_add(diff, file_diff_new("src/b.rs", NULL, RUST("1", "a()")));

    g_autoptr(GPtrArray) edits = mix_old_tests(diff);

    g_assert_cmpuint(edits->len, ==, 0);
}

static void
test_line_ends_change_nothing(void)
{
    for (const MixCase *c = old_cases; c < old_cases + G_N_ELEMENTS(old_cases); c++) {
        g_autoptr(GString) after = g_string_new(c->after);
        MixCase odd = *c;

        g_string_replace(after, "\n", "\r\n", 0);
        odd.after = c->after != NULL ? after->str : NULL;

        g_autoptr(GPtrArray) diff = diff_of(&odd);

        g_assert_cmpint(mix_changes_settings(diff, diff->pdata[0]), ==, c->changes_settings);
    }
}

/* However a file is damaged, settings that are said to differ are never left as the task's. */
static void
test_damaged_files(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (guint round = 0; round < 1000; round++) {
        MixCase c = old_cases[round % G_N_ELEMENTS(old_cases)];
        g_autofree char *after = g_strdup(c.after != NULL ? c.after : "a");

        after[g_rand_int_range(random, 0, (int)strlen(after))] =
            "\n\t (){}[]<>\"'#\\:=\xff"[g_rand_int_range(random, 0, 18)];
        c.after = after;

        g_autoptr(GPtrArray) diff = diff_of(&c);
        g_autoptr(GPtrArray) edits = mix_old_tests(diff);

        g_ptr_array_unref(mix_new_tests(diff));
        if (mix_changes_settings(diff, diff->pdata[0]))
            g_assert_cmpstr(text_in(edits, c.path), !=, TASKS);
    }
}

static void
add_cases(const char *group, const MixCase *cases, gsize count, GTestDataFunc test)
{
    for (gsize i = 0; i < count; i++) {
        g_autofree char *path = g_strconcat(group, cases[i].name, NULL);

        g_test_add_data_func(path, &cases[i], test);
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    add_cases("/mix/old/", old_cases, G_N_ELEMENTS(old_cases), test_old);
    add_cases("/mix/new/", new_cases, G_N_ELEMENTS(new_cases), test_new);
    g_test_add_func("/mix/rust-test-moved-with-code", test_rust_test_moved_with_code);
    g_test_add_func("/mix/line-ends-change-nothing", test_line_ends_change_nothing);
    g_test_add_func("/mix/damaged-files", test_damaged_files);
    return g_test_run();
}
