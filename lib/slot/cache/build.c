/* Build caches, and the packages that the target's checks download. */
#include "slot/cache/cache.h"

#include "base/list.h"
#include "base/text.h"
#include "sandbox/safepath.h"
#include "slot/repo/objects.h"
#include "slot/repo/worktree.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* Not all of HOME: what a test leaves there must not be what the next one finds. */
static const char *const package_caches[] = {
    "home/.npm/_cacache",   "home/.cargo/registry", "home/.cargo/git",      "home/go/pkg/mod",
    "home/.m2/repository",  "home/.gradle/caches",  "home/.gradle/wrapper", "home/.nuget/packages",
    "home/.cache/pip",      "home/.cache/uv",       "home/.cache/pnpm",     "home/.cache/node",
    "home/.cache/go-build", "home/.local/share/uv",
};

static const char *
build_cache_folder(Slot *slot, const char *name)
{
    g_autofree char *file_name = text_file_name(name);

    return slot_path(slot, slot_path(slot, cache_folder(slot), "caches"), file_name);
}

/* A cache must never replace what the commit under test tracks. */
static GPtrArray *
untracked_among(const SlotIndex *index, const char *const *paths)
{
    GPtrArray *untracked = g_ptr_array_new_with_free_func(g_free);

    for (; paths != NULL && *paths != NULL; paths++) {
        g_autofree char *rooted = g_canonicalize_filename(*paths, "/");
        const char *path = rooted + strspn(rooted, "/");

        if (*path != '\0' && !g_hash_table_contains(index->files, path) &&
            !g_hash_table_contains(index->folders, path))
            g_ptr_array_add(untracked, g_strdup(path));
    }
    return untracked;
}

/* A build tool trusts times, and a changed file may have been checked out before that build. */
static void
touch_changed(const Slot *slot, const GPtrArray *changes)
{
    FOR_EACH (PathChange, change, changes) {
        g_auto(Fd) parent = safepath_open_parent(slot->tree, change->path, FALSE);

        if (parent >= 0)
            utimensat(parent, safepath_basename(change->path), NULL, AT_SYMLINK_NOFOLLOW);
    }
}

gboolean
slot_load_cache(Slot *slot, const char *name, const char *const *paths, GError **error)
{
    if (paths == NULL || *paths == NULL)
        return TRUE;

    const char *folder = build_cache_folder(slot, name);
    const SlotIndex *index = worktree_index(slot, error);
    g_auto(Fd) lock = index != NULL ? cache_lock_to_read(slot, error) : -1;

    if (lock < 0)
        return FALSE;

    pb_autofree SlotRecord *saved = record_load(PB_TYPE(slot_record), folder);
    g_autoptr(GPtrArray) changes =
        saved != NULL ? objects_compare(slot, saved->commit, slot->record->commit, NULL) : NULL;
    g_autoptr(GPtrArray) wanted = untracked_among(index, paths);

    if (changes == NULL)
        return TRUE;
    touch_changed(slot, changes);
    return cache_copy_paths(slot, (CopyOptions){ COPY_IN }, folder, (char **)wanted->pdata,
                            wanted->len, error);
}

static gboolean
save_packages(Slot *slot, GError **error)
{
    CopyOptions copy = { COPY_OUT_ADD, slot->record->clean_at };

    for (gsize i = 0; i < G_N_ELEMENTS(package_caches); i++)
        if (!copy_path(copy, (CopyPath){ slot->folder, package_caches[i] },
                       (CopyPath){ cache_folder(slot), package_caches[i] }, error))
            return FALSE;
    return TRUE;
}

static gboolean
save_build(Slot *slot, const char *folder, const char *const *paths, GError **error)
{
    const SlotIndex *index = worktree_index(slot, error);
    g_autoptr(GPtrArray) wanted = index != NULL ? untracked_among(index, paths) : NULL;

    return wanted != NULL && files_remove(folder, error) &&
           cache_copy_paths(slot, (CopyOptions){ COPY_OUT }, folder, (char **)wanted->pdata,
                            wanted->len, error) &&
           record_save(slot->record, folder, error);
}

gboolean
slot_save_cache(Slot *slot, const char *name, const char *const *paths, GError **error)
{
    if (!slot->on_target)
        return TRUE;

    g_auto(Fd) lock = cache_lock_to_write(slot, error);

    slot_restore_access(slot);
    return lock >= 0 && save_packages(slot, error) &&
           (paths == NULL || *paths == NULL ||
            save_build(slot, build_cache_folder(slot, name), paths, error)) &&
           cache_finish_write(slot, error);
}
