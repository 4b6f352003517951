#include "slot/reset/extras.h"

#include "base/error.h"
#include "base/list.h"
#include "sandbox/safepath.h"
#include "slot/files/copy.h"

#include <glob.h>
#include <string.h>

static char *
pattern_in(const char *folder, const char *pattern)
{
    GString *whole = g_string_new(NULL);

    for (; *folder != '\0'; folder++) {
        if (strchr("*?[\\", *folder) != NULL)
            g_string_append_c(whole, '\\');
        g_string_append_c(whole, *folder);
    }
    g_string_append_printf(whole, "/%s", pattern);
    return g_string_free(whole, FALSE);
}

GPtrArray *
extras_list_copies(Slot *slot)
{
    const RepoConfig *repo = slot->repo;
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    for (gsize i = 0; repo->path != NULL && i < repo->n_copy; i++) {
        g_autofree char *pattern = pattern_in(repo->path, repo->copy[i]);
        glob_t found = { 0 };

        glob(pattern, 0, NULL, &found);
        for (gsize j = 0; j < found.gl_pathc; j++) {
            g_autofree char *path = g_canonicalize_filename(found.gl_pathv[j], "/");
            const char *relative = safepath_within(repo->path, path);

            if (relative != NULL && *relative != '\0' && safepath_within(".git", relative) == NULL)
                g_ptr_array_add(paths, g_strdup(relative));
        }
        globfree(&found);
    }
    return paths;
}

static void
add_untracked(Slot *slot, const SlotIndex *index, const char *path, GPtrArray *untracked)
{
    if (g_hash_table_contains(index->files, path) || g_hash_table_contains(index->modules, path))
        return;
    if (!g_hash_table_contains(index->folders, path)) {
        g_ptr_array_add(untracked, g_strdup(path));
        return;
    }

    g_autoptr(GDir) folder = g_dir_open(slot_path(slot, slot->repo->path, path), 0, NULL);

    for (const char *name; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        g_autofree char *inner = g_build_filename(path, name, NULL);

        add_untracked(slot, index, inner, untracked);
    }
}

GPtrArray *
extras_untracked_copies(Slot *slot, const SlotIndex *index)
{
    g_autoptr(GPtrArray) named = extras_list_copies(slot);
    GPtrArray *untracked = g_ptr_array_new_with_free_func(g_free);

    FOR_EACH (char, path, named)
        add_untracked(slot, index, path, untracked);
    return untracked;
}

gboolean
extras_copy(Slot *slot, const GPtrArray *paths, gint64 clean_at, GError **error)
{
    FOR_EACH (char, path, paths) {
        /* A link that the user names would lead nowhere inside, so its target is copied. */
        g_autofree char *real = safepath_resolve(slot_path(slot, slot->repo->path, path));
        g_autofree char *folder = g_path_get_dirname(real != NULL ? real : "/");
        CopyPath from = real != NULL ? (CopyPath){ folder, safepath_basename(real) }
                                     : (CopyPath){ slot->repo->path, path };

        if (!copy_path((CopyOptions){ COPY_IN, clean_at }, from, (CopyPath){ slot->tree, path },
                       error))
            return FALSE;
    }
    return TRUE;
}

static gboolean
lacks_copies(Slot *slot)
{
    const RepoConfig *repo = slot->repo;
    g_autoptr(GPtrArray) found = extras_list_copies(slot);

    return repo->path != NULL && repo->n_copy > 0 && found->len == 0 &&
           !g_file_test(slot_path(slot, repo->path, ".git"), G_FILE_TEST_EXISTS);
}

gboolean
extras_check_runner(Slot *slot, const char *commit, GError **error)
{
    gboolean uses_lfs;

    if (slot->repository == slot->url)
        return TRUE;
    if (lacks_copies(slot))
        return fail(
            error, ERROR_FAILED,
            "the runner on %s has none of the files that `copy` names; put them in %s there",
            g_get_host_name(), slot->repo->path);
    if (!extras_use_lfs(slot, commit, &uses_lfs, error))
        return FALSE;
    /* Only the pointer to a new file would reach the mirror, and that pointer could land. */
    if (uses_lfs)
        return fail(error, ERROR_FAILED,
                    "%s uses Git LFS, whose files the runner on %s cannot send back; give that "
                    "runner only agents that review",
                    slot->repo->name, g_get_host_name());
    return TRUE;
}
