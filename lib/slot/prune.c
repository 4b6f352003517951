/* Removing slots: those that nobody has used for a while, and whole roots that are given up. */
#include "slot/private.h"

#include "base/clock.h"
#include "base/list.h"
#include "slot/root.h"

#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

/* A repository that seems gone may have been moved, or be on a disk that is unplugged. */
#define KEEP_ORPHANED_WORK_MS (30 * DAY_MS)

/* The paths of what is in `folder` and ends with `suffix`. */
static GPtrArray *
list_paths(const char *folder, const char *suffix)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

    for (const char *name; entries != NULL && (name = g_dir_read_name(entries)) != NULL;)
        if (g_str_has_suffix(name, suffix))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    return paths;
}

static char *
folder_of(const char *lock_path)
{
    return g_strndup(lock_path, strlen(lock_path) - strlen(LOCK_SUFFIX));
}

static gboolean
was_used_since(const char *lock_path, gint64 since)
{
    struct stat used;

    return stat(lock_path, &used) == 0 && used.st_mtime * SECOND_MS >= since;
}

/* The lock file stays: one that is removed can be locked by two processes at once. */
static gboolean
prune_if_unused(const char *lock_path, gint64 unused_since, GError **error)
{
    g_autofree char *folder = folder_of(lock_path);
    g_auto(Fd) lock = files_lock(lock_path, LOCK_EX | LOCK_NB, NULL);

    return lock < 0 || was_used_since(lock_path, unused_since) || record_has_unsaved_work(folder) ||
           (record_remove(folder, error) && files_remove(folder, error));
}

/* Whether it is gone. It looks before it locks too, so as not to keep a rescue from the slot. */
static gboolean
prune_slot(const char *lock_path, gint64 unsaved_since)
{
    g_autofree char *folder = folder_of(lock_path);
    const gboolean is_recent = was_used_since(lock_path, unsaved_since);

    if (is_recent && record_has_unsaved_work(folder))
        return FALSE;

    g_auto(Fd) lock = files_lock(lock_path, LOCK_EX | LOCK_NB, NULL);

    return lock >= 0 && !(is_recent && record_has_unsaved_work(folder)) &&
           files_remove(folder, NULL);
}

/* What its slots share goes last, since a rescue needs it. */
static gboolean
prune_pool(const char *pool, gint64 unsaved_since)
{
    g_autoptr(GPtrArray) locks = list_paths(pool, LOCK_SUFFIX);
    gboolean is_empty = TRUE;

    FOR_EACH (char, lock, locks)
        if (!g_str_has_suffix(lock, "/shared" LOCK_SUFFIX))
            is_empty &= prune_slot(lock, unsaved_since);
    return is_empty && (locks->len == 0 || files_remove(pool, NULL));
}

gboolean
prune_root(const char *root, gint64 unsaved_since)
{
    g_autoptr(GPtrArray) pools = list_paths(root, "");
    gboolean is_empty = TRUE;

    FOR_EACH (char, pool, pools)
        is_empty &= prune_pool(pool, unsaved_since);
    return is_empty && files_remove(root, NULL);
}

gboolean
slot_prune(const Config *config, GError **error)
{
    g_autofree char *root = root_find(error);

    if (root == NULL)
        return FALSE;

    g_autoptr(GPtrArray) orphans = root_list_orphans();
    g_autoptr(GPtrArray) pools = list_paths(root, "");

    FOR_EACH (char, orphan, orphans)
        prune_root(orphan, clock_now() - KEEP_ORPHANED_WORK_MS);
    FOR_EACH (char, pool, pools) {
        g_autoptr(GPtrArray) locks = list_paths(pool, LOCK_SUFFIX);

        FOR_EACH (char, lock, locks)
            if (!prune_if_unused(lock, clock_now() - config->sandbox->keep_slots_ms, error))
                return FALSE;
    }
    return TRUE;
}
