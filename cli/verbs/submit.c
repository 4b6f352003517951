#include "briefs/read.h"
#include "git/command.h"
#include "send/add_briefs.h"
#include "verb.h"

#include <string.h>

static char *repo_name;
static gboolean may_change_tests;
static gboolean may_remove_tests;

static const GOptionEntry options[] = {
    { "repo", 0, 0, G_OPTION_ARG_FILENAME, &repo_name, "The repository that has them", "NAME" },
    { "may-change-tests", 0, 0, G_OPTION_ARG_NONE, &may_change_tests,
      "Tests that pass today are meant to change" },
    { "may-remove-tests", 0, 0, G_OPTION_ARG_NONE, &may_remove_tests,
      "Do not ask for approval if tests are gone" },
    G_OPTION_ENTRY_NULL,
};

/* By full name, so that neither a tag nor an expression such as main~1 is taken for a branch. */
static Brief *
pin(const RepoConfig *repo, const char *branch, GError **error)
{
    g_autofree char *local = g_strconcat("refs/heads/", branch, NULL);
    g_autofree char *remote = g_strconcat("refs/remotes/", branch, NULL);
    g_autofree char *found =
        gitcmd_read(repo->path,
                    ARGV("for-each-ref", "--format=%(refname)%00%(objectname)%00%(subject)",
                         "--count=1", local, remote),
                    error);

    if (found == NULL)
        return NULL;
    if (!g_str_equal(found, local) && !g_str_equal(found, remote)) {
        fail(error, ERROR_INVALID, "there is no branch '%s' in %s", branch, repo->path);
        return NULL;
    }
    if (g_str_equal(branch, repo->target)) {
        fail(error, ERROR_INVALID,
             "'%s' is the target itself; check out the branch that it should land on, or set "
             "`target`",
             branch);
        return NULL;
    }

    const char *commit = found + strlen(found) + 1;
    Brief *brief = pb_new(brief);

    pb_set(&brief->id, branch);
    pb_set(&brief->source, branch);
    pb_set(&brief->repo, repo->name);
    pb_set(&brief->commit, commit);
    pb_set(&brief->title, commit + strlen(commit) + 1);
    brief->may_change_tests = may_change_tests;
    brief->may_remove_tests = may_remove_tests;
    return brief;
}

static int
run(Cli *cli, char **branches, GError **error)
{
    const Config *config = cli_config(cli, error);
    const RepoConfig *repo = config != NULL ? briefs_find_repo(config, repo_name, error) : NULL;
    g_autoptr(GPtrArray) briefs = g_ptr_array_new_with_free_func(pb_free);

    if (repo == NULL)
        return EXIT_USAGE;
    if (repo->path == NULL || repo->mode == MODE__RESEARCH)
        return fail(error, ERROR_INVALID, "%s takes no branches: %s", repo->name,
                    repo->path == NULL ? "it has no checkout here" : "its mode is research");
    for (; *branches != NULL; branches++) {
        Brief *brief = pin(repo, *branches, error);

        if (brief == NULL)
            return EXIT_USAGE;
        g_ptr_array_add(briefs, brief);
    }
    return add_briefs_run(cli, briefs, FALSE, error);
}

const CliVerb verb_submit = {
    .name = "submit",
    .arguments = "BRANCH…",
    .summary = "Hand existing branches, as they are now, straight to the gate",
    .example = "submit fix-login feature/dates",
    .group = VERB_WORK,
    .min_arguments = 1,
    .max_arguments = VERB_ANY_NUMBER,
    .options = options,
    .run = run,
};
