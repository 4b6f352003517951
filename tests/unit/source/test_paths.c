#include "source/paths.h"

static const struct {
    PathKind kind;
    const char *paths;
} cases[] = {
    { PATH_CODE, "src/click/testing.py pkg/testing/fake.go src/main/java/a/test/Run.java "
                 "src/main/java/com/example/LoadTest.java api/open_spec.go spec/parse.go latest.py "
                 "contest.c src/setup.ts demo/app.py src/examples/list.js build.rs pkg/setup.py" },
    { PATH_TEST, "tests/util.py a/b_test.go a/testdata/go.mod src/test/java/ATest.java test.js "
                 "src/test/resources/pom.xml src/a.test.tsx spec/a_spec.rb src/a/tests.rs "
                 "internal/testutil/assert.go tests/fixtures/package.json examples/a_test.go "
                 "src/__snapshots__/a.snap tests/expected.md testing/acceptance.py" },
    { PATH_RUNNER_SETTINGS,
      "tests/conftest.py tests/CMakeLists.txt vitest.setup.ts test/setup.js "
      "src/setupTests.ts jest.config.js vitest.unit.config.mts Makefile "
      "a/pom.xml .cargo/config.toml src/test/resources/junit-platform.properties" },
    { PATH_DATA,
      "docs/conf.py examples/a.rs crates/a/benches/b.rs a.pyi index.d.ts Cargo.lock go.mod "
      "tests/requirements.txt setup.py spec/api.yaml src/main/resources/test/a.xml" },
    { PATH_PROSE, "README.md tests/README.md docs/a.rst LICENSE CHANGELOG" },
    { PATH_AGENT_SETTINGS, "AGENTS.md a/CLAUDE.md .claude/settings.json .mcp.json" },
};

static void
test_kinds(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) paths = g_strsplit(cases[i].paths, " ", -1);

        for (char **path = paths; *path != NULL; path++)
            if (path_kind(*path) != cases[i].kind)
                g_test_fail_printf("%s is of kind %d", *path, path_kind(*path));
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/paths/kinds", test_kinds);
    return g_test_run();
}
