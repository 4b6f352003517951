/* Takes a repository's setup and checks from detection, where the file leaves them out. */
#include "config/loader.h"

#include "base/pb.h"
#include "base/text.h"
#include "check/config.h"
#include "detect/detect.h"

static void
apply_setup(const ConfigLoader *loader, RepoConfig *repo, const RepoConfig *found)
{
    repo->setup = g_strdup(found->setup);
    if (repo->setup != NULL)
        loader_note_detected(loader, repo, "setup", repo->setup);
    for (gsize i = 0; i < found->n_copy; i++) {
        if (!text_among(found->copy[i], repo->copy, repo->n_copy)) {
            pb_append(repo, copy, g_strdup(found->copy[i]));
            loader_note_detected(loader, repo, "copy", found->copy[i]);
        }
    }
}

static void
apply_checks(const ConfigLoader *loader, RepoConfig *repo, const RepoConfig *found)
{
    for (gsize i = 0; i < found->n_checks; i++) {
        g_autofree char *what = g_strconcat("check ", found->checks[i]->name, NULL);

        pb_append(repo, checks, pb_copy(found->checks[i]));
        loader_note_detected(loader, repo, what, detect_check_label(found->checks[i]));
    }
}

static RepoConfig *
detect(const RepoConfig *repo, gboolean with_checks, GError **error)
{
    g_autoptr(ProjectFiles) project = project_open(repo->path, repo->target);
    g_auto(GStrv) earlier = config_saved_checks(repo);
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
config_apply_detected(const ConfigLoader *loader, const YamlNode *node, RepoConfig *repo,
                      GError **error)
{
    gboolean needs_setup = node_get(node, "setup") == NULL;
    gboolean needs_checks = node_get(node, "checks") == NULL;
    const RepoConfig *before = loader_repo_in_force(loader, repo);

    if (repo->path == NULL || (!needs_setup && !needs_checks))
        return TRUE;

    /* What a task lands must not change the checks that the night's other tasks face. */
    gboolean keeps_checks = needs_checks && before != NULL && before->n_checks > 0;
    pb_autofree RepoConfig *found =
        keeps_checks ? pb_copy(before) : detect(repo, needs_checks, error);

    if (found == NULL)
        return FALSE;
    if (needs_setup)
        apply_setup(loader, repo, found);
    if (needs_checks)
        apply_checks(loader, repo, found);
    return TRUE;
}
