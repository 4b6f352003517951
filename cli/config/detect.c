#include "config/detect.h"

#include "base/pb.h"

#define CMAKE_TESTS "(?i)^\\s*(enable_testing\\s*\\(|include\\s*\\(\\s*CTest\\s*\\))"

/* A file that tells the whole story. */
static const struct {
    const char *file, *name, *command;
} plain_checks[] = {
    { "meson.build", "meson", "meson setup build && meson test -C build --print-errorlogs" },
    { "gradlew", "gradle", "./gradlew --no-daemon test" },
    { "mvnw", "maven", "./mvnw -B test" },
    { "pom.xml", "maven", "mvn -B test" },
    { "mix.exs", "mix", "mix test" },
    { ".rspec", "rspec", "bundle exec rspec" },
    { "phpunit.xml*", "phpunit", "vendor/bin/phpunit" },
    { "build.zig", "zig", "zig build test" },
}, plain_setups[] = {
    { "Gemfile.lock", .command = "BUNDLE_PATH=vendor/bundle bundle install && "
                                 "bundle config set --local path vendor/bundle" },
    { "composer.lock", .command = "composer install --no-interaction" },
    { "mix.lock", .command = "mix deps.get" },
};

void
detect_add_setup(RepoConfig *found, const char *command)
{
    if (found->setup == NULL)
        pb_set(&found->setup, command);
    else
        pb_setf(&found->setup, "%s && %s", found->setup, command);
}

void
detect_add_check(RepoConfig *found, const char *name, const char *preset, const char *command)
{
    CheckConfig *check = pb_new(check_config);

    check->name = g_strdup(found->n_checks == 0 ? "tests" : name);
    check->preset = g_strdup(preset);
    *(preset != NULL ? &check->runner : &check->run) = g_strdup(command);
    pb_append(found, checks, check);
}

gboolean
detect_is_installed(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);

    return path != NULL;
}

static void
detect_compiled(Project *project, RepoConfig *found)
{
    if (project_has(project, "go.mod"))
        detect_add_check(found, "go", "go", NULL);
    if (project_has(project, "Cargo.toml"))
        detect_add_check(found, "cargo", "cargo",
                         project_says(project, "Cargo.toml", "^\\[workspace\\]")
                             ? "cargo test --workspace"
                             : NULL);
}

static gboolean
detect_make(Project *project, RepoConfig *found)
{
    static const char *const makefiles[] = { "GNUmakefile", "Makefile", "makefile", NULL };
    static const char *const goals[] = { "test", "check", "tests", NULL };

    for (const char *const *goal = goals; *goal != NULL; goal++) {
        g_autofree char *rule =
            g_strdup_printf("^([\\w.-]+ +)*%s( +[\\w.-]+)* *::?(?![:=])", *goal);
        g_autofree char *command = g_strconcat("make ", *goal, NULL);

        for (const char *const *file = makefiles; *file != NULL; file++) {
            if (project_says(project, *file, rule)) {
                detect_add_check(found, "make", NULL, command);
                return TRUE;
            }
        }
    }
    return FALSE;
}

static gboolean
detect_script(Project *project, RepoConfig *found)
{
    static const char *const scripts[] = {
        "test.sh",      "run_tests.sh", "run-tests.sh",    "runtests.sh",  "tests/run",
        "tests/run.sh", "test/run.sh",  "scripts/test.sh", "scripts/test", "script/test",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(scripts); i++) {
        gboolean runs = project_has_program(project, scripts[i]);

        if (runs || (g_str_has_suffix(scripts[i], ".sh") && project_has(project, scripts[i]))) {
            g_autofree char *command = g_strconcat(runs ? "./" : "bash ", scripts[i], NULL);

            detect_add_check(found, "script", NULL, command);
            return TRUE;
        }
    }
    return FALSE;
}

/* Build systems often stand side by side, or wrap one another, so the first one wins. */
static void
detect_build_system(Project *project, RepoConfig *found)
{
    gboolean cmake = project_says(project, "CMakeLists.txt", CMAKE_TESTS);

    if (cmake && detect_is_installed("cmake")) {
        detect_add_check(found, "ctest", "ctest", NULL);
        return;
    }
    if (detect_make(project, found) || detect_script(project, found))
        return;
    for (gsize i = 0; i < G_N_ELEMENTS(plain_checks) && found->n_checks == 0; i++)
        if (project_has(project, plain_checks[i].file))
            detect_add_check(found, plain_checks[i].name, NULL, plain_checks[i].command);
    if (found->n_checks == 0 && cmake)
        detect_add_check(found, "ctest", "ctest", NULL);
    if (found->n_checks == 0 && project_has(project, "configure.ac") &&
        project_has(project, "Makefile.am"))
        detect_add_check(found, "make", NULL, "autoreconf -i && ./configure && make check");
}

static void
detect_plain_setups(const Project *project, RepoConfig *found)
{
    for (gsize i = 0; i < G_N_ELEMENTS(plain_setups); i++)
        if (project_has(project, plain_setups[i].file))
            detect_add_setup(found, plain_setups[i].command);
}

RepoConfig *
detect_setup(Project *project)
{
    RepoConfig *found = pb_new(repo_config);

    detect_python_setup(project, found);
    detect_node_setup(project, found);
    detect_plain_setups(project, found);
    return found;
}

RepoConfig *
detect_repo(Project *project)
{
    static const char *const python_marks[] = {
        "pyproject.toml", "setup.py",          "setup.cfg", "pytest.ini",
        "tox.ini",        "requirements*.txt", "Pipfile",
    };
    RepoConfig *found = pb_new(repo_config);
    gboolean python = project_has_on_disk(project, ".venv");

    for (gsize i = 0; i < G_N_ELEMENTS(python_marks); i++)
        python |= project_has(project, python_marks[i]);
    if (python)
        detect_python(project, found);
    detect_node(project, found);
    detect_compiled(project, found);
    detect_plain_setups(project, found);
    if (found->n_checks == 0)
        detect_build_system(project, found);
    else if (!project_has(project, "package.json") && !project_has(project, "pyproject.toml") &&
             !project_has(project, "setup.py") &&
             project_says(project, "CMakeLists.txt", CMAKE_TESTS))
        detect_add_check(found, "ctest", "ctest", NULL); /* No package's build wraps it. */
    if (found->n_checks == 0 && !python) /* Only test files say that it is Python. */
        detect_python(project, found);
    return found;
}
