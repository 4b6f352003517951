#include "git/source.h"

#include "base/error.h"
#include "base/pb.h"
#include "base/site.h"
#include "base/text.h"
#include "git/command.h"
#include "git/mirror.h"

static gboolean
check_url(const RepoConfig *repo, GError **error)
{
    if (repo->mode != MODE__MERGE && repo->mode != MODE__BRANCH)
        return TRUE;
    return fail(error, ERROR_INVALID,
                "%s has only a url, and `mode: %s` needs a checkout: give its `path`, or use "
                "`mode: push` or `mode: diff`",
                repo->name, pb_enum_name(mode, repo->mode));
}

gboolean
source_check(const RepoConfig *repo, GError **error)
{
    if (text_is_empty(repo->path))
        return check_url(repo, error);

    const char *path = repo->path;
    g_autoptr(GError) cause = NULL;
    g_autofree char *facts = gitcmd_read(
        path, ARGV("rev-parse", "--is-shallow-repository", "--show-object-format"), &cause);

    if (facts == NULL)
        return fail(error, ERROR_INVALID, "%s is not a git repository that can be read: %s", path,
                    cause->message);
    if (g_str_has_prefix(facts, "true"))
        return fail(error, ERROR_INVALID,
                    "%s is a shallow clone, and merging needs its whole history: run `git fetch "
                    "--unshallow` there",
                    path);
    if (!g_str_has_suffix(facts, "sha1"))
        return fail(error, ERROR_INVALID,
                    "%s uses the sha256 object format; only SHA-1 repositories are supported",
                    path);
    if (gitcmd_do(path,
                  ARGV("config", "--local", "--get-regexp",
                       "^(extensions\\.partialclone|remote\\..*\\.(promisor|partialclonefilter))$"),
                  NULL))
        return fail(error, ERROR_INVALID,
                    "%s is a partial clone, and merging needs all its objects: clone it again "
                    "without --filter",
                    path);
    return TRUE;
}

gboolean
source_check_present(const RepoConfig *repo, GError **error)
{
    return text_is_empty(repo->path) || g_file_test(repo->path, G_FILE_TEST_IS_DIR) ||
           fail(error, ERROR_INVALID,
                "the checkout %s is moved or gone: put it back, or give its new `path` in the "
                "config",
                repo->path);
}

static char *
branch_setting(const RepoConfig *repo, const char *name, GError **error)
{
    g_autofree char *key = g_strdup_printf("branch.%s.%s", repo->target, name);

    return gitcmd_ask(repo->path, ARGV("config", "--get", key), error);
}

Upstream *
source_upstream(const RepoConfig *repo, GError **error)
{
    g_autoptr(Upstream) upstream = g_new0(Upstream, 1);

    if (text_is_empty(repo->path)) {
        upstream->folder = site_state() != NULL ? mirror_path(repo->name) : g_strdup("");
        upstream->remote = g_strdup(repo->url);
        upstream->ref = g_strconcat("refs/heads/", repo->target, NULL);
        upstream->tracking = g_strdup(mirror_branch_ref(MODE__PUSH));
        return g_steal_pointer(&upstream);
    }

    g_autofree char *remote = branch_setting(repo, "remote", error);
    gboolean has_one = !text_is_empty(remote) && !g_str_equal(remote, ".");
    g_autofree char *merge = has_one ? branch_setting(repo, "merge", error) : NULL;

    if (remote == NULL || (has_one && merge == NULL))
        return NULL;

    const char *branch = merge != NULL && g_str_has_prefix(merge, "refs/heads/")
                             ? merge + strlen("refs/heads/")
                             : repo->target;

    upstream->folder = g_strdup(repo->path);
    upstream->remote = g_strdup(has_one ? remote : "origin");
    upstream->ref = g_strconcat("refs/heads/", branch, NULL);
    /* A branch can also name its remote by URL, which is no part of a ref's name. */
    upstream->tracking = g_strdup_printf(
        "refs/remotes/%s/%s",
        strpbrk(upstream->remote, ":~ ") || strchr("./", *upstream->remote) ? "nightshift"
                                                                            : upstream->remote,
        branch);
    return g_steal_pointer(&upstream);
}

void
upstream_free(Upstream *upstream)
{
    g_free(upstream->folder);
    g_free(upstream->remote);
    g_free(upstream->ref);
    g_free(upstream->tracking);
    g_free(upstream);
}

gboolean
source_is_remote(const RepoConfig *repo)
{
    return repo->mode == MODE__PUSH || text_is_empty(repo->path);
}

gboolean
source_is_same(const RepoConfig *one, const RepoConfig *other)
{
    return g_strcmp0(one->path, other->path) == 0 && g_strcmp0(one->url, other->url) == 0 &&
           g_strcmp0(one->target, other->target) == 0 && one->mode == other->mode;
}
