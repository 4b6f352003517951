/* Each repository's place, target, setup and checks. */
#include "config/loader.h"

#include "base/clock.h"
#include "base/pb.h"
#include "base/text.h"
#include "check/config.h"
#include "detect/detect.h"
#include "git/command.h"
#include "git/source.h"
#include "task/task.h"
#include "userfile.h"
#include "yaml/schema.h"

#include <string.h>

#define HEADS "refs/heads/"
#define REMOTE_TIMEOUT_MS (20 * SECOND_MS)

static gboolean
is_local(const char *url)
{
    return strcspn(url, ":") >= strcspn(url, "/");
}

/* A URL on this machine is as good as a path for the modes that write there. */
static void
resolve_url(const ConfigLoader *loader, RepoConfig *repo)
{
    g_autofree char *local = is_local(repo->url) ? userfile_absolute(repo->url, loader->folder)
                                                 : g_filename_from_uri(repo->url, NULL, NULL);

    if (is_local(repo->url))
        pb_set(&repo->url, local);
    if (local != NULL && repo->path == NULL &&
        (repo->mode == MODE__MERGE || repo->mode == MODE__BRANCH)) {
        pb_set(&repo->path, local);
        g_clear_pointer(&repo->url, g_free);
    }
}

/* The path must be a repository's top: git would accept a subfolder, and use all of it. */
static gboolean
is_top_of_repository(const char *folder)
{
    g_autofree char *checkout = g_build_filename(folder, ".git", NULL);
    g_autofree char *bare = g_build_filename(folder, "HEAD", NULL);

    return g_file_test(checkout, G_FILE_TEST_EXISTS) || g_file_test(bare, G_FILE_TEST_EXISTS);
}

static gboolean
resolve_location(const ConfigLoader *loader, const YamlNode *node, RepoConfig *repo, GError **error)
{
    if (repo->url != NULL)
        resolve_url(loader, repo);
    if (repo->url != NULL && repo->path == NULL)
        return TRUE;

    g_autofree char *real = userfile_real(text_or(repo->path, loader->root), loader->folder);

    if (real == NULL || !g_file_test(real, G_FILE_TEST_IS_DIR))
        return fail_at(error, node_near(node, "path"), "there is no folder %s",
                       text_or(repo->path, loader->root));
    if (!is_top_of_repository(real))
        return fail_at(error, node_near(node, "path"), "%s is not the top of a git repository",
                       real);
    if (!g_utf8_validate(real, -1, NULL))
        return fail_at(error, node_near(node, "path"), "the path %s is not UTF-8; rename it", real);
    pb_set(&repo->path, real);
    return TRUE;
}

static char *
remote_head(const char *url, GError **error)
{
    g_auto(ProcessResult) result = { 0 };
    const ProcessSpec spec = {
        .argv = ARGV("ls-remote", "--symref", "--", url, "HEAD"),
        .group = PROCESS_OWN_SESSION,
        .timeout_ms = REMOTE_TIMEOUT_MS,
    };

    if (!gitcmd_run(&spec, &result, error))
        return NULL;
    if (result.status != 0 || !g_str_has_prefix(result.out, "ref: " HEADS)) {
        fail(error, ERROR_INVALID, "cannot ask %s for its main branch; name it, as in target: main",
             url);
        return NULL;
    }

    const char *name = result.out + strlen("ref: " HEADS);

    return g_strndup(name, strcspn(name, "\t\n"));
}

static char *
local_head(const char *path, GError **error)
{
    g_autofree char *head = gitcmd_read(path, ARGV("symbolic-ref", "--quiet", "HEAD"), NULL);

    if (head == NULL || !g_str_has_prefix(head, HEADS)) {
        fail(error, ERROR_INVALID,
             "%s is on no branch; switch to the one that work should land on, or name it in "
             "nightshift.yml, as in target: main",
             path);
        return NULL;
    }
    return g_strdup(head + strlen(HEADS));
}

static gboolean
check_branch(const RepoConfig *repo, GError **error)
{
    g_autofree char *listing =
        gitcmd_read(repo->path, ARGV("for-each-ref", "--format=%(refname:lstrip=2)", HEADS), error);

    if (listing == NULL)
        return FALSE;

    g_auto(GStrv) branches = g_strsplit(listing, "\n", -1);

    if (g_strv_contains((const char *const *)branches, repo->target))
        return TRUE;
    if (branches[0] == NULL)
        return fail(error, ERROR_INVALID, "%s has no commits yet; make a first one", repo->path);

    g_autofree char *advice =
        schema_suggest(repo->target, (const char *const *)branches, "its branches are");

    return fail(error, ERROR_INVALID, "%s has no branch '%s'; %s", repo->path, repo->target,
                advice);
}

static gboolean
resolve_target(const ConfigLoader *loader, RepoConfig *repo, const RepoConfig *before,
               GError **error)
{
    if (repo->target == NULL) {
        if (before != NULL)
            repo->target = g_strdup(before->target);
        else if (repo->path != NULL)
            repo->target = local_head(repo->path, error);
        else
            repo->target = remote_head(repo->url, error);
        if (repo->target == NULL)
            return FALSE;
        loader_note_detected(loader, repo, "target", repo->target);
    }
    if (g_regex_match_simple("^$|^[-/]|[\\x00-\\x20~^:?*[\\\\]|\\.\\.|@\\{", repo->target, 0, 0))
        return fail(error, ERROR_INVALID, "'%s' is not a branch's name", repo->target);
    /* A branch that is pushed to need only exist on the remote. */
    return repo->path == NULL || repo->mode == MODE__PUSH || check_branch(repo, error);
}

/* A config under another name is as much in need of protection as nightshift.yml. */
static void
protect_config_file(const ConfigLoader *loader, RepoConfig *repo)
{
    g_autofree char *file = userfile_real(loader->file, NULL);
    g_autofree char *inside = g_strconcat(text_or(repo->path, ""), "/", NULL);

    if (repo->path != NULL && file != NULL && g_str_has_prefix(file, inside) &&
        !g_str_equal(file + strlen(inside), CONFIG_FILE_NAME))
        pb_append(repo, protect, g_utf8_make_valid(file + strlen(inside), -1));
}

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

/* Takes the setup and the checks from detection, where the file leaves them out. */
static gboolean
apply_detected(const ConfigLoader *loader, const YamlNode *node, RepoConfig *repo,
               const RepoConfig *before, GError **error)
{
    gboolean needs_setup = node_get(node, "setup") == NULL;
    gboolean needs_checks = node_get(node, "checks") == NULL;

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

static gboolean
resolve_repo(const ConfigLoader *loader, const YamlNode *node, RepoConfig *repo, GError **error)
{
    g_autoptr(GError) cause = NULL;
    const YamlNode *no_location = &(YamlNode){ 0 };
    const YamlNode *path = node_get(node, repo->path != NULL ? "path" : "url");
    const YamlNode *target = node_get(node, "target");
    const RepoConfig *before =
        loader->in_force != NULL ? config_repo(loader->in_force, repo->name) : NULL;

    if (!resolve_location(loader, node, repo, error))
        return FALSE;
    if (!source_check(repo, &cause))
        return fail_at(error, path != NULL ? path : no_location, "%s", cause->message);
    if (!resolve_target(loader, repo, before, &cause))
        return fail_at(error, target != NULL ? target : no_location, "%s", cause->message);
    if (node_is_none(node_get(node, "setup")) || text_is_empty(repo->setup))
        g_clear_pointer(&repo->setup, g_free);
    protect_config_file(loader, repo);
    return apply_detected(loader, node, repo, before, error);
}

/* Two gates on one branch would each find that the other had moved it. */
static gboolean
check_distinct(const Config *config, gsize index, const YamlNode *node, GError **error)
{
    const RepoConfig *repo = config->repos[index];

    for (gsize i = 0; i < index; i++) {
        const RepoConfig *other = config->repos[i];

        if (g_str_equal(text_or(repo->path, repo->url), text_or(other->path, other->url)) &&
            g_str_equal(repo->target, other->target))
            return fail_at(error, node,
                           "%s and %s are the same branch of the same repository; give each its "
                           "own path, url or target",
                           other->name, repo->name);
    }
    return TRUE;
}

gboolean
config_resolve_repos(ConfigLoader *loader, GError **error)
{
    const Config *config = loader->config;

    for (gsize i = 0; i < config->n_repos; i++) {
        const YamlNode *node =
            node_get(node_get(loader->document, "repos"), config->repos[i]->name);

        if (!resolve_repo(loader, node, config->repos[i], error) ||
            !check_distinct(config, i, node, error))
            return FALSE;
    }
    return TRUE;
}
