#include "slot/cache/cache.h"

#include "sandbox/safepath.h"

#include <sys/file.h>

#define COMPLETE_MARK "whole" /* there unless a writer is, or was, at work */

/* With `backend: none` each slot has a path of its own, which `setup` may have written down. */
const char *
cache_folder(Slot *slot)
{
    return slot_path(slot, slot_inside(slot, slot->folder, slot->shared), "kept");
}

static gboolean
is_complete(Slot *slot)
{
    return g_file_test(slot_path(slot, cache_folder(slot), COMPLETE_MARK), G_FILE_TEST_EXISTS);
}

static gboolean
recreate(Slot *slot, GError **error)
{
    static const SandboxFile first_files[] = {
        /* Test suites expect git to know a name. */
        { "home/.gitconfig", "[user]\nname = Nightshift\nemail = nightshift@localhost\n" },
        /* /etc/profile resets PATH, which would cost a login shell the user's toolchains. */
        { "home/.profile", "PATH=${" SANDBOX_PATH_VARIABLE ":-$PATH}\n" },
        /* Unless it has an absolute path, pnpm puts its store in the tree. */
        { "home/.config/pnpm/rc", "store-dir=${HOME}/.cache/pnpm/store\n" },
    };
    const char *cached = cache_folder(slot);

    if (!files_remove(cached, error) || !files_make_folder(cached, error))
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(first_files); i++)
        if (!safepath_write(cached, first_files[i].name, first_files[i].text, error))
            return FALSE;
    return cache_finish_write(slot, error);
}

static Fd
lock(Slot *slot, int operation, GError **error)
{
    g_autofree char *path = g_strconcat(cache_folder(slot), ".lock", NULL);
    g_auto(Fd) fd = files_lock(path, operation, error);

    while (fd >= 0 && !is_complete(slot)) {
        flock(fd, LOCK_EX);
        if (!is_complete(slot) && !recreate(slot, error))
            return -1;
        flock(fd, operation);
    }
    return g_steal_fd(&fd);
}

Fd
cache_lock_to_read(Slot *slot, GError **error)
{
    return lock(slot, LOCK_SH, error);
}

Fd
cache_lock_to_write(Slot *slot, GError **error)
{
    g_auto(Fd) fd = lock(slot, LOCK_EX, error);

    if (fd < 0 || !files_remove(slot_path(slot, cache_folder(slot), COMPLETE_MARK), error))
        return -1;
    return g_steal_fd(&fd);
}

gboolean
cache_finish_write(Slot *slot, GError **error)
{
    return safepath_write(cache_folder(slot), COMPLETE_MARK, "", error);
}

static gboolean
copy_either_way(CopyOptions copy, CopyPath in_slot, CopyPath cached, GError **error)
{
    return copy.direction == COPY_IN ? copy_path(copy, cached, in_slot, error)
                                     : copy_path(copy, in_slot, cached, error);
}

gboolean
cache_copy_home(Slot *slot, CopyOptions copy, GError **error)
{
    return copy_either_way(copy, (CopyPath){ slot->folder, "home" },
                           (CopyPath){ cache_folder(slot), "home" }, error);
}

gboolean
cache_copy_paths(Slot *slot, CopyOptions copy, const char *folder, char *const *paths, gsize count,
                 GError **error)
{
    const char *cached = slot_path(slot, folder, "tree");

    if (copy.direction != COPY_IN && !files_make_folder(cached, error))
        return FALSE;
    for (gsize i = 0; i < count; i++)
        if (!copy_either_way(copy, (CopyPath){ slot->tree, paths[i] },
                             (CopyPath){ cached, paths[i] }, error))
            return FALSE;
    return TRUE;
}
