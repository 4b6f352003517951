/*
 * Each preset against the real tool. projects/NAME.txt holds a project as "-- path --" sections,
 * with what a full run must give under "-- cases --". Tests named "bystander" pass.
 */
#include "base/files.h"
#include "listing.h"
#include "process/process.h"

#include <string.h>
#include <unistd.h>

typedef struct {
    char *root, *report, *cases, *told;
    CheckConfig *check;
} Project;

static void
write_section(Project *project, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(project->root, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);

    if (g_str_equal(name, "cases"))
        project->cases = g_strdup(text);
    else if (g_str_equal(name, "runner"))
        pb_set(&project->check->runner, text);
    else if (g_str_equal(name, "told"))
        project->told = g_strchomp(g_strdup(text));
    else
        g_assert_true(files_make_folder(folder, NULL) && g_file_set_contents(path, text, -1, NULL));
}

static char *
in_tools(const char *path)
{
    return g_test_build_filename(G_TEST_DIST, "..", "..", "tools", path, NULL);
}

static void
set_up(Project *project, gconstpointer preset)
{
    g_autofree char *file = g_strconcat(preset, ".txt", NULL);
    g_autofree char *modules = in_tools("node_modules");
    g_autofree char *text = NULL;

    project->root = g_dir_make_tmp("preset's project XXXXXX", NULL);
    project->report = g_build_filename(project->root, ".report", NULL);
    project->check = pb_new(check_config);
    pb_set(&project->check->preset, preset);
    g_assert_true(g_file_get_contents(g_test_get_filename(G_TEST_DIST, "projects", file, NULL),
                                      &text, NULL, NULL));

    g_auto(GStrv) parts = g_regex_split_simple("^-- (.*) --\n", text, G_REGEX_MULTILINE, 0);
    g_autofree char *link = g_build_filename(project->root, "node_modules", NULL);

    for (char **part = parts + 1; *part != NULL; part += 2)
        write_section(project, part[0], part[1]);
    if (strstr(text, "-- package.json --") != NULL)
        g_assert_no_errno(symlink(modules, link));
    g_assert_true(check_config_expand(project->check, NULL));
}

static void
tear_down(Project *project, gconstpointer preset G_GNUC_UNUSED)
{
    g_assert_true(files_remove(project->root, NULL));
    g_free(project->root);
    g_free(project->report);
    g_free(project->cases);
    g_free(project->told);
    pb_free(project->check);
}

/* In full, or with `only`. */
static CheckResult *
run(const Project *project, const GPtrArray *only)
{
    const CheckConfig *check = project->check;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) filters =
        only != NULL ? check_rerun_arguments(check, (char **)only->pdata, only->len) : NULL;
    g_auto(GStrv) env = g_environ_setenv(g_get_environ(), "NIGHTSHIFT_REPORT", project->report, 1);
    g_auto(ProcessResult) ended = { 0 };
    g_autofree char *report = NULL;

    g_strv_builder_add_many(words, "sh", "-c", only ? check->rerun : check->run, "sh", NULL);
    if (filters != NULL)
        g_strv_builder_addv(words, (const char **)filters);

    g_auto(GStrv) argv = g_strv_builder_end(words);
    ProcessSpec spec = { (const char **)argv, .cwd = project->root, .env = (const char **)env };
    CheckOutput facts = { project->root, .partial = only != NULL };

    unlink(project->report);
    g_assert_true(process_run(&spec, &ended, NULL));
    g_test_message("%s%s", ended.out, ended.err);
    g_assert_true(g_file_get_contents(project->report, &report, &facts.report_size, NULL));
    facts.report = report;
    facts.status = ended.status;
    facts.output = ended.out;
    return check_judge(check, &facts);
}

static void
assert_rerun(const Project *project, const CheckResult *full)
{
    g_autoptr(GPtrArray) only = g_ptr_array_new();
    g_autofree char *absent = NULL;

    for (gsize i = 0; i < full->n_cases; i++)
        if (full->cases[i]->failed > 0 && strstr(full->cases[i]->name, "unloadable") == NULL)
            g_ptr_array_add(only, full->cases[i]->name);
    absent = g_strconcat(only->pdata[0], "_of_a_later_task", NULL);
    g_ptr_array_add(only, absent);

    pb_autofree CheckResult *rerun = run(project, only);

    g_assert_cmpint(rerun->broken, ==, CHECK_RESULT__BROKEN__NOT);
    g_assert_false(rerun->complete);
    for (guint i = 0; i < only->len - 1; i++)
        g_assert_cmpint(check_outcome(rerun, only->pdata[i]), ==, TEST_FAILED);
    for (gsize i = 0; i < rerun->n_cases; i++)
        if (strstr(rerun->cases[i]->name, "bystander") != NULL)
            g_assert_cmpuint(rerun->cases[i]->passed, ==, 0);
}

static void
test_preset(Project *project, gconstpointer preset)
{
    g_autofree char *ruff = g_find_program_in_path("ruff");

    if (g_str_equal(preset, "ruff") && ruff == NULL) {
        g_test_skip("ruff is not on PATH, and tests/tools/install found no micromamba");
        return;
    }

    pb_autofree CheckResult *full = run(project, NULL);
    g_autofree char *listing = listing_of(full);

    g_test_message("%s\n%s", listing, full->excerpt);
    g_assert_cmpstr(listing, ==, project->cases);
    g_assert_true(full->complete && !full->green);
    g_assert_nonnull(strstr(full->excerpt, project->told));
    if (check_can_rerun(project->check))
        assert_rerun(project, full);
}

/* The failures behind the first one are unknown, so this run must excuse nothing. */
static void
test_early_stop(Project *project, gconstpointer preset G_GNUC_UNUSED)
{
    pb_set(&project->check->run,
           "/usr/bin/python3 -m pytest -x tests/test_a.py --junitxml=\"$NIGHTSHIFT_REPORT\"");

    pb_autofree CheckResult *result = run(project, NULL);

    g_assert_false(result->complete);
    g_assert_cmpstr(result->summary, ==, "pytest stopped early: stopping after 1 failures");
}

static void
test_refusals(void)
{
    static const struct {
        const char *preset, *run, *rerun, *cache, *words;
    } cases[] = {
        { .preset = "pytets", .words = "did you mean pytest?" },
        { .preset = "go", .run = "go test", .words = "set `runner`" },
        { .run = " ", .words = "needs `run` or `preset`" },
        { .run = "t", .rerun = "t \"$@\"", .words = "`format: tap`" },
        { .run = "t", .cache = "a/../../b", .words = "inside the repository" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        CheckConfig check = CHECK_CONFIG__INIT;
        g_autoptr(GError) error = NULL;

        check.preset = (char *)cases[i].preset;
        check.run = (char *)cases[i].run;
        check.rerun = (char *)cases[i].rerun;
        check.cache = (char **)&cases[i].cache;
        check.n_cache = cases[i].cache != NULL;
        g_assert_false(check_config_expand(&check, &error));
        g_assert_nonnull(strstr(error->message, cases[i].words));
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);

    g_autofree char *ruff = in_tools("ruff/bin");
    g_autofree char *path = g_strconcat(g_getenv("PATH"), ":", ruff, NULL);

    g_setenv("PATH", path, TRUE);
    g_setenv("GOPROXY", "off", TRUE);
    g_test_add_func("/config/refusals", test_refusals);
    g_test_add("/junit/early-stop", Project, "pytest", set_up, test_early_stop, tear_down);
    for (const char *const *name = check_preset_names(); *name != NULL; name++) {
        g_autofree char *test = g_strconcat("/preset/", *name, NULL);

        g_test_add(test, Project, *name, set_up, test_preset, tear_down);
    }
    return g_test_run();
}
