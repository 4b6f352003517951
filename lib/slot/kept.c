#include "slot/kept.h"

#include "sandbox/beneath.h"

#include <sys/file.h>

#define WHOLE "whole" /* there unless a writer is, or was, at work */

/* With `backend: none` each slot has a path of its own, which `setup` may have written down. */
const char *
kept_folder(Slot *slot)
{
    return slot_path(slot, slot_inside(slot, slot->folder, slot->shared), "kept");
}

static gboolean
is_whole(Slot *slot)
{
    return g_file_test(slot_path(slot, kept_folder(slot), WHOLE), G_FILE_TEST_EXISTS);
}

static gboolean
start_afresh(Slot *slot, GError **error)
{
    static const SandboxFile first_files[] = {
        /* Test suites expect git to know a name. */
        { "home/.gitconfig", "[user]\nname = Nightshift\nemail = nightshift@localhost\n" },
        /* /etc/profile resets PATH, which would cost a login shell the user's toolchains. */
        { "home/.profile", "PATH=${" SANDBOX_PATH_VARIABLE ":-$PATH}\n" },
        /* Unless it has an absolute path, pnpm puts its store in the tree. */
        { "home/.config/pnpm/rc", "store-dir=${HOME}/.cache/pnpm/store\n" },
    };
    const char *kept = kept_folder(slot);

    if (!files_remove(kept, error) || !files_make_folder(kept, error))
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(first_files); i++)
        if (!beneath_write(kept, first_files[i].name, first_files[i].text, error))
            return FALSE;
    return kept_finish(slot, error);
}

static Fd
lock(Slot *slot, int operation, GError **error)
{
    g_autofree char *path = g_strconcat(kept_folder(slot), ".lock", NULL);
    g_auto(Fd) held = files_lock(path, operation, error);

    while (held >= 0 && !is_whole(slot)) {
        flock(held, LOCK_EX);
        if (!is_whole(slot) && !start_afresh(slot, error))
            return -1;
        flock(held, operation);
    }
    return g_steal_fd(&held);
}

Fd
kept_lock_to_read(Slot *slot, GError **error)
{
    return lock(slot, LOCK_SH, error);
}

Fd
kept_lock_to_write(Slot *slot, GError **error)
{
    g_auto(Fd) held = lock(slot, LOCK_EX, error);

    if (held < 0 || !files_remove(slot_path(slot, kept_folder(slot), WHOLE), error))
        return -1;
    return g_steal_fd(&held);
}

gboolean
kept_finish(Slot *slot, GError **error)
{
    return beneath_write(kept_folder(slot), WHOLE, "", error);
}

static gboolean
copy_either_way(Copy copy, CopyEnd in_slot, CopyEnd kept, GError **error)
{
    return copy.way == COPY_IN ? copy_path(copy, kept, in_slot, error)
                               : copy_path(copy, in_slot, kept, error);
}

gboolean
kept_copy_home(Slot *slot, Copy copy, GError **error)
{
    return copy_either_way(copy, (CopyEnd){ slot->folder, "home" },
                           (CopyEnd){ kept_folder(slot), "home" }, error);
}

gboolean
kept_copy_paths(Slot *slot, Copy copy, const char *folder, char *const *paths, gsize count,
                GError **error)
{
    const char *kept = slot_path(slot, folder, "tree");

    if (copy.way != COPY_IN && !files_make_folder(kept, error))
        return FALSE;
    for (gsize i = 0; i < count; i++)
        if (!copy_either_way(copy, (CopyEnd){ slot->tree, paths[i] }, (CopyEnd){ kept, paths[i] },
                             error))
            return FALSE;
    return TRUE;
}
