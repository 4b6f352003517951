/* Takes a repository's setup and checks from detection, where the file leaves them out. */
#include "config/parse.h"

#include "base/pb.h"
#include "base/text.h"
#include "check/config.h"
#include "config/detect.h"

static void
adopt_setup(const Loading *loading, RepoConfig *repo, const RepoConfig *found)
{
    repo->setup = g_strdup(found->setup);
    if (repo->setup != NULL)
        config_announce(loading, repo, "setup", repo->setup);
    for (gsize i = 0; i < found->n_copy; i++) {
        if (!text_among(found->copy[i], repo->copy, repo->n_copy)) {
            pb_append(repo, copy, g_strdup(found->copy[i]));
            config_announce(loading, repo, "copy", found->copy[i]);
        }
    }
}

static void
adopt_checks(const Loading *loading, RepoConfig *repo, const RepoConfig *found)
{
    for (gsize i = 0; i < found->n_checks; i++) {
        g_autofree char *what = g_strconcat("check ", found->checks[i]->name, NULL);

        pb_append(repo, checks, pb_copy(found->checks[i]));
        config_announce(loading, repo, what, config_check_label(found->checks[i]));
    }
}

static RepoConfig *
detect(const RepoConfig *repo, gboolean with_checks, GError **error)
{
    g_autoptr(Project) project = project_open(repo->path, repo->target);
    g_auto(GStrv) earlier = config_earlier_checks(repo);
    pb_autofree RepoConfig *found =
        with_checks ? detect_repo(project, (const char *const *)earlier) : detect_setup(project);

    if (!project_check(project, error))
        return NULL;
    for (gsize i = 0; i < found->n_checks; i++)
        if (!check_config_expand(found->checks[i], error))
            return NULL;
    return g_steal_pointer(&found);
}

gboolean
config_adopt_detected(const Loading *loading, const Node *node, RepoConfig *repo, GError **error)
{
    gboolean needs_setup = node_get(node, "setup") == NULL;
    gboolean needs_checks = node_get(node, "checks") == NULL;
    const RepoConfig *before = config_in_force(loading, repo);

    if (repo->path == NULL || (!needs_setup && !needs_checks))
        return TRUE;

    /* What a task lands must not change the checks that the night's other tasks face. */
    gboolean stands = needs_checks && before != NULL && before->n_checks > 0;
    pb_autofree RepoConfig *found = stands ? pb_copy(before) : detect(repo, needs_checks, error);

    if (found == NULL)
        return FALSE;
    if (needs_setup)
        adopt_setup(loading, repo, found);
    if (needs_checks)
        adopt_checks(loading, repo, found);
    return TRUE;
}

const char *
config_check_label(const CheckConfig *check)
{
    return text_or(check->runner, text_or(check->preset, check->run));
}
