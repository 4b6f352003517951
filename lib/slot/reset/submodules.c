/*
 * Submodules, as plain files. Each commit of one is checked out once, under shared/modules, from
 * the user's own copy if that has it, or else from the URL that the target gives.
 */
#include "slot/reset/extras.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "git/command.h"
#include "slot/files/copy.h"
#include "slot/repo/objects.h"
#include "slot/repo/worktree.h"

#include <glib/gstdio.h>
#include <string.h>

#define RETRY_AFTER_S 600
#define MOST_DEPTH 8

/* The repository that a submodule is in. */
typedef struct {
    const char *repository, *commit; /* whose .gitmodules is believed */
    const char *checkout, *url;      /* may be NULL, and empty */
    int depth;
} Superproject;

static char *
read_setting(const Superproject *parent, const char *const *question, GError **error)
{
    g_autofree char *blob = g_strconcat("--blob=", parent->commit, ":.gitmodules", NULL);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    g_strv_builder_add_many(words, "config", blob, NULL);
    g_strv_builder_addv(words, (const char **)question);

    g_auto(GStrv) argv = g_strv_builder_end(words);

    return gitcmd_ask(parent->repository, (const char *const *)argv, error);
}

/* Git's rule: a relative URL starts from the parent's own, as if that were a folder. */
static char *
resolve_url(const char *parent, const char *url)
{
    if (!g_str_has_prefix(url, "./") && !g_str_has_prefix(url, "../"))
        return g_strdup(url);
    if (text_is_empty(parent))
        return g_strdup("");

    GString *whole = g_string_new(parent);

    if (!g_str_has_suffix(parent, "/"))
        g_string_append_c(whole, '/');
    for (; g_str_has_prefix(url, "./") || g_str_has_prefix(url, "../"); url = strchr(url, '/') + 1)
        for (gboolean climbs = url[1] == '.'; climbs && whole->len > 1;) {
            g_string_truncate(whole, whole->len - 1);
            climbs = strchr("/:", whole->str[whole->len - 1]) == NULL;
        }
    return g_string_free(g_string_append(whole, url), FALSE);
}

/* Empty if it has none. */
static char *
find_url(const Superproject *parent, const char *path, GError **error)
{
    g_autofree char *key = read_setting(
        parent,
        ARGV("--name-only", "--fixed-value", "--get-regexp", "^submodule\\..*\\.path$", path),
        error);

    if (text_is_empty(key))
        return g_steal_pointer(&key);

    g_autofree char *url_key = g_strdup_printf("%.*s.url", (int)(strrchr(key, '.') - key), key);
    g_autofree char *url = read_setting(parent, ARGV("--get", url_key), error);

    return url != NULL ? resolve_url(parent->url, url) : NULL;
}

/* Any other failure is the machine's, and must not be remembered as a submodule that is empty. */
static gboolean
is_unreachable(const GError *error)
{
    return error_is(error, ERROR_INVALID) ||
           (error_is(error, ERROR_UNAVAILABLE) && !error_tells_of_full_disk(error->message));
}

static gboolean
fetch(const char *cache, const Superproject *module, GError **error)
{
    g_autofree char *dot_git =
        module->checkout != NULL ? g_build_filename(module->checkout, ".git", NULL) : NULL;
    g_autoptr(GError) cause = NULL;

    if (dot_git != NULL && objects_fetch(cache, dot_git, module->commit, &cause))
        return TRUE;
    if (cause != NULL && !is_unreachable(cause))
        return fail(error, ERROR_FAILED, "%s", cause->message);
    if (*module->url == '\0')
        return fail(error, ERROR_UNAVAILABLE, "the target's .gitmodules has no URL for it");
    return objects_fetch(cache, module->url, module->commit, error);
}

/* Into a new folder that no command has seen, so git needs no sandbox. */
static SlotIndex *
check_out(const char *cache, const char *commit, const char *folder, GError **error)
{
    g_autofree char *index = g_build_filename(cache, "index", NULL);
    g_autofree char *lock = g_build_filename(cache, "index.lock", NULL);

    if (!files_remove(index, error) || !files_remove(lock, error) ||
        !files_make_folder(folder, error) ||
        !gitcmd_do(folder,
                   ARGV("--git-dir", cache, "--work-tree=.", "-c", "index.version=2", "-c",
                        "core.splitIndex=false", "-c", "index.skipHash=false", "read-tree", "-u",
                        "--reset", "--no-recurse-submodules", commit),
                   error))
        return NULL;
    return index_load(index, error);
}

static gboolean
export_submodule(const char *cache, const Superproject *parent, const char *path,
                 const char *commit, const char *folder, GError **error)
{
    g_autofree char *url = find_url(parent, path, error);
    g_autofree char *checkout =
        parent->checkout != NULL ? g_build_filename(parent->checkout, path, NULL) : NULL;
    Superproject module = { cache, commit, checkout, url, parent->depth + 1 };
    g_autoptr(SlotIndex) index = url != NULL && fetch(cache, &module, error)
                                     ? check_out(cache, commit, folder, error)
                                     : NULL;

    if (index == NULL)
        return FALSE;
    if (module.depth >= MOST_DEPTH)
        return TRUE;
    FOR_EACH_PAIR (inner_path, inner_commit, index->modules) {
        g_autofree char *inner_folder = g_build_filename(folder, inner_path, NULL);
        g_autoptr(GError) cause = NULL;

        if (!export_submodule(cache, &module, inner_path, inner_commit, inner_folder, &cause) &&
            !is_unreachable(cause))
            return fail(error, ERROR_FAILED, "%s", cause->message);
    }
    return TRUE;
}

static char *
upstream_url(const RepoConfig *repo, GError **error)
{
    if (repo->url != NULL || repo->path == NULL)
        return g_strdup(text_or(repo->url, ""));

    g_autofree char *origin =
        gitcmd_ask(repo->path, ARGV("config", "--get", "remote.origin.url"), error);

    return origin != NULL ? g_strdup(text_or(origin, repo->path)) : NULL;
}

/*
 * One that is out of reach stays empty, as in a checkout that never fetched it: many projects have
 * private or dead submodules that their tests do not need.
 */
static gboolean
cache_submodule(Slot *slot, const SlotStart *start, const char *path, const char *commit,
                GError **error)
{
    const char *modules = slot_path(slot, slot->shared, "modules");
    const char *cache = slot_path(slot, slot->shared, "modules.git");
    const char *done = slot_path(slot, modules, commit);
    const char *partial = slot_path(slot, modules, "partial");
    g_autofree char *missed = g_strconcat(done, ".missed", NULL);
    g_auto(Fd) lock = objects_lock_cache(cache, error);
    g_autoptr(GError) cause = NULL;
    GStatBuf miss;

    if (lock < 0)
        return FALSE;
    if (g_file_test(done, G_FILE_TEST_EXISTS) ||
        (g_stat(missed, &miss) == 0 && clock_now() / SECOND_MS - miss.st_mtime < RETRY_AFTER_S))
        return TRUE;

    g_autofree char *url = upstream_url(slot->repo, error);
    Superproject parent = { slot->repository, text_or(start->target, start->commit),
                            slot->repo->path, url };

    if (url == NULL || !files_remove(partial, error) || !files_make_folder(modules, error))
        return FALSE;
    if (export_submodule(cache, &parent, path, commit, partial, &cause))
        return g_rename(partial, done) == 0 || fail_errno(error, "cannot create %s", done);
    if (!is_unreachable(cause) || slot_disk_is_full(slot, cause->message))
        return fail(error, ERROR_FAILED, "submodule %s: %s", path, cause->message);
    g_message("submodule %s stays empty: %s", path, cause->message);
    return g_file_set_contents(missed, "", 0, error);
}

gboolean
extras_fill_modules(Slot *slot, const SlotStart *start, gint64 clean_at, GError **error)
{
    const SlotIndex *index = worktree_index(slot, error);
    const char *modules = slot_path(slot, slot->shared, "modules");

    if (index == NULL)
        return FALSE;
    FOR_EACH_PAIR (path, commit, index->modules)
        if (!cache_submodule(slot, start, path, commit, error) ||
            !copy_path((CopyOptions){ COPY_IN, clean_at }, (CopyPath){ modules, commit },
                       (CopyPath){ slot->tree, path }, error) ||
            !files_make_folder(slot_path(slot, slot->tree, path), error))
            return FALSE;
    return TRUE;
}
