/*
 * Guesses a project's setup and checks from the files on its target branch. Each language's own
 * test runner is tried first (python.c, nodejs.c, Go and Cargo). As a rule, a build system or a
 * test script is used only if none is found, or if it was a check last night.
 *
 * A check that was used last night stays for as long as the project offers it. Otherwise a task
 * could replace the real tests by adding a manifest.
 */
#include "detect/detect.h"

#include "base/pb.h"

#define CMAKE_TESTS "(?i)^\\s*(enable_testing\\s*\\(|include\\s*\\(\\s*CTest\\s*\\))"

/* Files whose mere presence decides the command. */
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

static void
detect_compiled(ProjectFiles *project, RepoConfig *found)
{
    if (project_has(project, "go.mod"))
        detect_add_check(found, "go", "go", NULL);
    if (project_has(project, "Cargo.toml"))
        detect_add_check(found, "cargo", "cargo",
                         project_matches(project, "Cargo.toml", "^\\[workspace\\]")
                             ? "cargo test --workspace"
                             : NULL);
}

static void
add_make_candidates(ProjectFiles *project, RepoConfig *candidates)
{
    static const char *const makefiles[] = { "GNUmakefile", "Makefile", "makefile", NULL };
    static const char *const goals[] = { "test", "check", "tests", NULL };

    for (const char *const *goal = goals; *goal != NULL; goal++) {
        g_autofree char *rule =
            g_strdup_printf("^([\\w.-]+ +)*%s( +[\\w.-]+)* *::?(?![:=])", *goal);
        g_autofree char *command = g_strconcat("make ", *goal, NULL);

        for (const char *const *file = makefiles; *file != NULL; file++)
            if (project_matches(project, *file, rule))
                detect_add_named_check(candidates, "make", NULL, command);
    }
}

static void
add_script_candidates(ProjectFiles *project, RepoConfig *candidates)
{
    static const char *const scripts[] = {
        "test.sh",      "run_tests.sh", "run-tests.sh",    "runtests.sh",  "tests/run",
        "tests/run.sh", "test/run.sh",  "scripts/test.sh", "scripts/test", "script/test",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(scripts); i++) {
        gboolean runs = project_has_program(project, scripts[i]);
        g_autofree char *command = g_strconcat(runs ? "./" : "bash ", scripts[i], NULL);

        if (runs || (g_str_has_suffix(scripts[i], ".sh") && project_has(project, scripts[i])))
            detect_add_named_check(candidates, "script", NULL, command);
    }
}

/* Every check that a build system or a script offers, the best first. */
static RepoConfig *
build_system_candidates(ProjectFiles *project)
{
    RepoConfig *candidates = pb_new(repo_config);
    gboolean cmake = project_matches(project, "CMakeLists.txt", CMAKE_TESTS);

    if (cmake && detect_is_installed("cmake"))
        detect_add_named_check(candidates, "ctest", "ctest", NULL);
    add_make_candidates(project, candidates);
    add_script_candidates(project, candidates);
    for (gsize i = 0; i < G_N_ELEMENTS(plain_checks); i++)
        if (project_has(project, plain_checks[i].file))
            detect_add_named_check(candidates, plain_checks[i].name, NULL, plain_checks[i].command);
    if (cmake)
        detect_add_named_check(candidates, "ctest", "ctest", NULL);
    if (project_has(project, "configure.ac") && project_has(project, "Makefile.am"))
        detect_add_named_check(candidates, "make", NULL,
                               "autoreconf -i && ./configure && make check");
    return candidates;
}

static void
take_candidate(RepoConfig *found, const CheckConfig *candidate)
{
    for (gsize i = 0; i < found->n_checks; i++)
        if (g_str_equal(found->checks[i]->name, candidate->name) ||
            g_str_equal(detect_check_label(found->checks[i]), detect_check_label(candidate)))
            return;
    detect_add_check(found, candidate->name, candidate->preset, candidate->run);
}

/* Keeps last night's, or takes the best if there is no check yet: more would repeat the tests. */
static void
detect_build_system(ProjectFiles *project, const char *const *earlier, RepoConfig *found)
{
    pb_autofree RepoConfig *candidates = build_system_candidates(project);

    for (gsize i = 0; i < candidates->n_checks; i++)
        if (g_strv_contains(earlier, detect_check_label(candidates->checks[i])))
            take_candidate(found, candidates->checks[i]);
    if (found->n_checks == 0 && candidates->n_checks > 0)
        take_candidate(found, candidates->checks[0]);
}

static void
detect_plain_setups(const ProjectFiles *project, RepoConfig *found)
{
    for (gsize i = 0; i < G_N_ELEMENTS(plain_setups); i++)
        if (project_has(project, plain_setups[i].file))
            detect_add_setup(found, plain_setups[i].command);
}

RepoConfig *
detect_setup(ProjectFiles *project)
{
    RepoConfig *found = pb_new(repo_config);

    detect_python_setup(project, found);
    detect_node_setup(project, found);
    detect_plain_setups(project, found);
    return found;
}

RepoConfig *
detect_repo(ProjectFiles *project, const char *const *earlier)
{
    static const char *const python_marks[] = {
        "pyproject.toml", "setup.py",          "setup.cfg", "pytest.ini",
        "tox.ini",        "requirements*.txt", "Pipfile",
    };
    RepoConfig *found = pb_new(repo_config);
    gboolean python = project_has_on_disk(project, ".venv");

    for (gsize i = 0; i < G_N_ELEMENTS(python_marks); i++)
        python |= project_has(project, python_marks[i]);
    for (const char *const *label = earlier; *label != NULL; label++)
        python |= g_regex_match_simple("\\b(pytest|unittest)\\b", *label, 0, 0);
    if (python)
        detect_python(project, found);
    detect_node(project, found);
    detect_compiled(project, found);
    detect_plain_setups(project, found);
    if (found->n_checks > 0 && !project_has(project, "package.json") &&
        !project_has(project, "pyproject.toml") && !project_has(project, "setup.py") &&
        project_matches(project, "CMakeLists.txt", CMAKE_TESTS))
        detect_add_check(found, "ctest", "ctest", NULL); /* No package's build wraps it. */
    detect_build_system(project, earlier, found);
    if (found->n_checks == 0 && !python) /* Python tests may exist without a manifest. */
        detect_python(project, found);
    if (found->n_checks > 0) /* Alone, it would let work land untested without a word. */
        detect_node_typecheck(project, found);
    return found;
}
