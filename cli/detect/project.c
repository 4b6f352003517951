#include "detect/project.h"

#include "base/error.h"
#include "git/command.h"

#include <fnmatch.h>
#include <string.h>

#define PROGRAM_MODE "100755"

struct ProjectFiles {
    char *checkout, *ref;
    GHashTable *modes; /* by path */
    GHashTable *texts; /* by path: those read so far */
    GError *git_error; /* of the first git that gave no answer */
};

/* Git's output; empty if git failed. */
static char *
git_output(ProjectFiles *project, const char *const *argv)
{
    char *answer = gitcmd_ask(project->checkout, argv,
                              project->git_error == NULL ? &project->git_error : NULL);

    return answer != NULL ? answer : g_strdup("");
}

ProjectFiles *
project_open(const char *checkout, const char *target)
{
    ProjectFiles *project = g_new0(ProjectFiles, 1);

    project->checkout = g_strdup(checkout);
    project->ref = g_strconcat("refs/heads/", target, NULL);
    project->modes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    project->texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    g_autofree char *listing =
        git_output(project, ARGV("ls-tree", "-t", "--full-tree", project->ref, ".", "test/",
                                 "tests/", "script/", "scripts/"));
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);

    for (char **line = lines; *line != NULL; line++) {
        const char *tab = strchr(*line, '\t');

        if (tab != NULL)
            g_hash_table_insert(project->modes, g_strdup(tab + 1),
                                g_strndup(*line, strlen(PROGRAM_MODE)));
    }
    return project;
}

void
project_free(ProjectFiles *project)
{
    g_hash_table_unref(project->modes);
    g_hash_table_unref(project->texts);
    g_free(project->checkout);
    g_free(project->ref);
    g_clear_error(&project->git_error);
    g_free(project);
}

gboolean
project_check(const ProjectFiles *project, GError **error)
{
    return project->git_error == NULL || fail(error, ERROR_FAILED, "cannot look at %s: %s",
                                              project->checkout, project->git_error->message);
}

static gboolean
matches(gpointer path, gpointer mode G_GNUC_UNUSED, gpointer pattern)
{
    return fnmatch(pattern, path, FNM_PATHNAME) == 0;
}

gboolean
project_has(const ProjectFiles *project, const char *pattern)
{
    return g_hash_table_find(project->modes, matches, (gpointer)pattern) != NULL;
}

gboolean
project_has_program(const ProjectFiles *project, const char *path)
{
    return g_strcmp0(g_hash_table_lookup(project->modes, path), PROGRAM_MODE) == 0;
}

gboolean
project_has_on_disk(const ProjectFiles *project, const char *path)
{
    g_autofree char *full = g_build_filename(project->checkout, path, NULL);

    return g_file_test(full, G_FILE_TEST_EXISTS);
}

const char *
project_read(ProjectFiles *project, const char *path)
{
    if (!g_hash_table_contains(project->modes, path))
        return "";
    if (!g_hash_table_contains(project->texts, path)) {
        g_autofree char *blob = g_strconcat(project->ref, ":", path, NULL);
        g_autofree char *text = git_output(project, ARGV("cat-file", "blob", blob));

        g_hash_table_insert(project->texts, g_strdup(path), g_utf8_make_valid(text, -1));
    }
    return g_hash_table_lookup(project->texts, path);
}

gboolean
project_matches(ProjectFiles *project, const char *path, const char *expression)
{
    return g_regex_match_simple(expression, project_read(project, path), G_REGEX_MULTILINE, 0);
}

gboolean
project_all_contain(ProjectFiles *project, const char *pattern, const char *word)
{
    g_autofree char *with =
        git_output(project, ARGV("grep", "-lF", word, project->ref, "--", pattern));
    g_autofree char *without =
        git_output(project, ARGV("grep", "-LF", word, project->ref, "--", pattern));

    return *with != '\0' && *without == '\0';
}
