#include "detect/detect.h"

#include "base/pb.h"

#include <string.h>

static const struct {
    const char *lockfile, *program, *install, *python;
} managers[] = {
    { "uv.lock", "uv", "uv sync --frozen", "uv run --no-sync python" },
    { "poetry.lock", "poetry", "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction",
      ".venv/bin/python" },
    { "pdm.lock", "pdm", "pdm sync", "pdm run python" },
    { "Pipfile.lock", "pipenv", "PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev", ".venv/bin/python" },
};

static gboolean
has_tests(ProjectFiles *project)
{
    static const char *const patterns[] = {
        "pytest.ini",     "conftest.py",     "test_*.py",         "*_test.py",
        "test*/test*.py", "test*/*_test.py", "test*/conftest.py", "test*/__init__.py",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(patterns); i++)
        if (project_has(project, patterns[i]))
            return TRUE;
    return project_matches(project, "pyproject.toml", "^\\[tool\\.pytest") ||
           project_matches(project, "setup.cfg", "^\\[tool:pytest") ||
           project_matches(project, "tox.ini", "^\\[pytest");
}

/* Lends the folder of the user's own environment, or NULL. */
static const char *
find_environment(const ProjectFiles *project)
{
    if (project_has_on_disk(project, ".venv/pyvenv.cfg"))
        return ".venv";
    return project_has_on_disk(project, "venv/pyvenv.cfg") ? "venv" : NULL;
}

/* Says how a copy gets its packages, and returns how Python is started there; NULL: as it is. */
static char *
prepare(ProjectFiles *project, RepoConfig *found)
{
    const char *environment = find_environment(project);

    for (gsize i = 0; i < G_N_ELEMENTS(managers); i++) {
        if (project_has(project, managers[i].lockfile) &&
            (environment == NULL || detect_is_installed(managers[i].program))) {
            detect_add_setup(found, managers[i].install);
            /* uv leaves extras out, and many projects name pytest only in one. */
            if (g_str_equal(managers[i].program, "uv") &&
                project_matches(project, "uv.lock", "name = \"pytest\", marker = \"extra =="))
                pb_setf(&found->setup, "%s --all-extras", found->setup);
            return g_strdup(managers[i].python);
        }
    }
    if (environment == NULL)
        return NULL;
    pb_append(found, copy, g_strdup(environment));
    return g_strconcat(environment, "/bin/python", NULL);
}

/* For a machine with no pytest at all. */
static char *
make_environment(ProjectFiles *project, RepoConfig *found)
{
    static const char *const lists[] = { "requirements.txt", "requirements-dev.txt",
                                         "requirements-test.txt" };
    g_autoptr(GString) setup = g_string_new("python3 -m venv --system-site-packages .venv && "
                                            ".venv/bin/pip install --quiet pytest");

    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        if (project_has(project, lists[i]))
            g_string_append_printf(setup, " -r %s", lists[i]);
    if (project_has(project, "setup.py") ||
        project_matches(project, "pyproject.toml", "^\\[project"))
        g_string_append(setup, " -e .");
    detect_add_setup(found, setup->str);
    return g_strdup(".venv/bin/python");
}

/* The first python3 in PATH is known to have pytest only if they lie side by side. */
static char *
find_pytest(void)
{
    g_autofree char *pytest = g_find_program_in_path("pytest");
    g_autofree char *first = g_find_program_in_path("python3");

    if (pytest == NULL && (pytest = g_find_program_in_path("pytest-3")) == NULL)
        return NULL;

    g_autofree char *folder = g_path_get_dirname(pytest);
    g_autofree char *beside = g_build_filename(folder, "python3", NULL);

    return g_strdup(g_strcmp0(beside, first) == 0 ? "python3 -m pytest" : strrchr(pytest, '/') + 1);
}

static void
add_unittest(ProjectFiles *project, RepoConfig *found, const char *prefix, const char *python)
{
    const char *folder = project_has(project, "tests") ? "tests" : "test";
    g_autofree char *mark = g_strconcat(folder, "/__init__.py", NULL);
    gboolean loose = project_has(project, folder) && !project_has(project, mark);
    g_autofree char *command =
        g_strconcat(prefix, python, " -m unittest discover", loose ? " -s " : NULL, folder, NULL);

    detect_add_check(found, "python", NULL, command);
}

static gboolean
environment_has_pytest(ProjectFiles *project, const RepoConfig *found)
{
    g_autofree char *program =
        found->n_copy > 0 ? g_strconcat(found->copy[0], "/bin/pytest", NULL) : NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(managers); i++)
        if (project_has(project, managers[i].lockfile))
            return project_matches(project, managers[i].lockfile, "\"pytest\"");
    return program != NULL && project_has_on_disk(project, program);
}

void
detect_python_setup(ProjectFiles *project, RepoConfig *found)
{
    g_free(prepare(project, found));
}

void
detect_python(ProjectFiles *project, RepoConfig *found)
{
    g_autofree char *python = prepare(project, found);

    if (!has_tests(project))
        return;

    g_autofree char *pytest = python == NULL ? find_pytest() : NULL;
    const char *prefix = "";

    /* Without this, tests would import an installed copy of the package and miss the change. */
    if (project_has(project, "src"))
        prefix = "PYTHONPATH=src:. ";
    else if (pytest != NULL && g_str_has_prefix(pytest, "pytest"))
        prefix = "PYTHONPATH=. ";
    if (pytest == NULL && !environment_has_pytest(project, found) &&
        project_all_contain(project, ":(glob)**/test_*.py", "TestCase")) {
        add_unittest(project, found, prefix, python != NULL ? python : "python3");
        return;
    }
    if (pytest == NULL && python == NULL)
        python = make_environment(project, found);

    g_autofree char *runner = pytest != NULL ? g_strconcat(prefix, pytest, NULL)
                                             : g_strconcat(prefix, python, " -m pytest", NULL);

    detect_add_check(found, "python", "pytest", runner);
}
