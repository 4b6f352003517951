#include "checkout/swap.h"

#include "base/error.h"
#include "base/pb.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static mode_t
kind_of(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

static gboolean
is_file(const char *path)
{
    const mode_t kind = kind_of(path);

    return kind != 0 && kind != S_IFDIR;
}

/* The first of the folders above `path` that is not a real folder, or NULL. `make` creates them. */
static char *
broken_parent(const char *root, const char *path, gboolean make)
{
    for (const char *slash = path; (slash = strchr(slash, '/')) != NULL; slash++) {
        g_autofree char *folder = g_strndup(path, slash - path);
        g_autofree char *full = g_build_filename(root, folder, NULL);

        if (kind_of(full) != S_IFDIR && (!make || mkdir(full, 0777) != 0))
            return g_steal_pointer(&folder);
    }
    return NULL;
}

/* It leaves out the change time, since a rename changes that. */
static char *
stamp_of(const char *path)
{
    struct stat status;

    if (lstat(path, &status) != 0 || S_ISDIR(status.st_mode))
        return g_strdup("");
    return g_strdup_printf("%ju %o %jd %jd.%ld", (uintmax_t)status.st_ino, status.st_mode,
                           (intmax_t)status.st_size, (intmax_t)status.st_mtim.tv_sec,
                           status.st_mtim.tv_nsec);
}

char *
swap_stamp(const char *root, const char *path)
{
    g_autofree char *broken = broken_parent(root, path, FALSE);
    g_autofree char *full = g_build_filename(root, path, NULL);

    return broken == NULL ? stamp_of(full) : g_strdup("");
}

static gboolean
slot_has(const char *slot, const char *stamp)
{
    g_autofree char *found = stamp_of(slot);

    return g_str_equal(found, stamp);
}

static gboolean
path_has(const WritePlan *plan, const FileSwap *file, const char *stamp)
{
    g_autofree char *found = swap_stamp(plan->worktree, file->path);

    return g_str_equal(found, stamp);
}

static char *
slot_of(const WriteJournal *journal, gsize number)
{
    return g_strdup_printf("%s/%zu", journal->stage, number);
}

static void
add_files_below(const char *root, const char *path, GHashTable *removed, GPtrArray *found)
{
    g_autofree char *full = g_build_filename(root, path, NULL);
    const mode_t kind = kind_of(full);
    g_autoptr(GDir) folder = kind == S_IFDIR ? g_dir_open(full, 0, NULL) : NULL;

    if (kind != 0 && kind != S_IFDIR && !g_hash_table_contains(removed, path))
        g_ptr_array_add(found, g_strdup(path));
    for (const char *name; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        g_autofree char *inner = g_build_filename(path, name, NULL);

        add_files_below(root, inner, removed, found);
    }
}

void
swap_find_obstacles(const WritePlan *plan, GPtrArray *found)
{
    g_autoptr(GHashTable) removed = g_hash_table_new(g_str_hash, g_str_equal);

    for (gsize i = 0; i < plan->n_files; i++)
        if (*plan->files[i]->before != '\0' && *plan->files[i]->after == '\0')
            g_hash_table_add(removed, plan->files[i]->path);
    for (gsize i = 0; i < plan->n_files; i++) {
        const FileSwap *file = plan->files[i];

        if (*file->before != '\0' || *file->after == '\0')
            continue;

        g_autofree char *broken = broken_parent(plan->worktree, file->path, FALSE);

        add_files_below(plan->worktree, broken != NULL ? broken : file->path, removed, found);
    }
}

static gboolean
sync_stage(const WriteJournal *journal, GError **error)
{
    g_auto(Fd) stage = open(journal->stage, O_RDONLY | O_CLOEXEC);

    return fsync(stage) == 0 || errno == EINVAL ||
           fail_errno(error, "cannot write %s", journal->stage);
}

static void
write_out(const char *slot, unsigned flags)
{
    g_auto(Fd) file = open(slot, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

    if (file >= 0)
        sync_file_range(file, 0, 0, flags);
}

/* It syncs as git's `core.fsyncMethod=batch` does: all files are written out, then one flush. */
gboolean
swap_fill_slots(const WriteJournal *journal, WritePlan *plan, const char *tree, GError **error)
{
    for (gsize i = 0; i < plan->n_files; i++) {
        FileSwap *file = plan->files[i];
        g_autofree char *staged = g_build_filename(tree, file->path, NULL);
        g_autofree char *slot = slot_of(journal, i);
        g_autofree char *stamp = swap_stamp(tree, file->path);

        if (*stamp != '\0' && rename(staged, slot) != 0)
            return fail_errno(error, "cannot stage '%s'", file->path);
        write_out(slot, SYNC_FILE_RANGE_WRITE);
    }
    for (gsize i = 0; i < plan->n_files; i++) {
        g_autofree char *slot = slot_of(journal, i);

        write_out(slot, SYNC_FILE_RANGE_WRITE_AND_WAIT);

        g_autofree char *stamp = stamp_of(slot);

        pb_set(&plan->files[i]->after, stamp);
    }
    return sync_stage(journal, error);
}

/* A rename that replaces nothing. Network file systems have no flags, and give EINVAL. */
static gboolean
move(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return TRUE;
    if (errno != EINVAL)
        return FALSE;
    if (kind_of(to) == 0)
        return rename(from, to) == 0;
    errno = EEXIST;
    return FALSE;
}

/* Ends an exchange in three steps, which may have been cut short after the first or the second. */
static gboolean
put_back_aside(const char *slot, const char *path)
{
    g_autofree char *aside = g_strconcat(slot, ".aside", NULL);

    return kind_of(aside) == 0 || move(aside, slot) || move(aside, path);
}

static gboolean
exchange(const char *slot, const char *path)
{
    if (renameat2(AT_FDCWD, slot, AT_FDCWD, path, RENAME_EXCHANGE) == 0)
        return TRUE;

    g_autofree char *aside = g_strconcat(slot, ".aside", NULL);
    gboolean moved = errno == EINVAL && move(path, aside) && move(slot, path);
    const int cause = errno;

    moved &= put_back_aside(slot, path);
    errno = cause;
    return moved;
}

static void
remove_empty_tree(const char *path)
{
    g_autoptr(GDir) folder = kind_of(path) == S_IFDIR ? g_dir_open(path, 0, NULL) : NULL;

    for (const char *name; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        g_autofree char *inner = g_build_filename(path, name, NULL);

        remove_empty_tree(inner);
    }
    if (folder != NULL)
        rmdir(path);
}

static gboolean
trade(const char *slot, const char *root, const char *path)
{
    const gboolean slot_is_full = kind_of(slot) != 0;
    g_autofree char *broken = broken_parent(root, path, slot_is_full);
    g_autofree char *full = g_build_filename(root, path, NULL);

    if (broken != NULL)
        return !slot_is_full;
    if (is_file(full))
        return slot_is_full ? exchange(slot, full) : move(full, slot);
    if (!slot_is_full)
        return TRUE;
    remove_empty_tree(full);
    return move(slot, full);
}

/* Whether a trade failed because the user put or removed something there at that very moment. */
static gboolean
lost_a_race(void)
{
    return errno == EEXIST || errno == ENOENT || errno == ENOTDIR || errno == ENOTEMPTY;
}

/* The kernel grants a read lease only if no process has the file open for writing. */
static gboolean
is_being_written(const char *slot)
{
    g_auto(Fd) file = open(slot, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

    /* Network file systems refuse leases with the same error, so a file of ours is the control. */
    if (file < 0 || fcntl(file, F_SETLEASE, F_RDLCK) == 0 || errno != EAGAIN)
        return FALSE;

    g_autofree char *path = g_strconcat(slot, ".control", NULL);
    g_auto(Fd) control = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);

    return fcntl(control, F_SETLEASE, F_RDLCK) == 0;
}

static gboolean
is_edited(const char *slot, const char *stamp)
{
    return is_being_written(slot) || !slot_has(slot, stamp);
}

static void
mend_exchanges(const WriteJournal *journal, const WritePlan *plan)
{
    for (gsize i = 0; i < plan->n_files; i++) {
        g_autofree char *slot = slot_of(journal, i);
        g_autofree char *full = g_build_filename(plan->worktree, plan->files[i]->path, NULL);

        put_back_aside(slot, full);
    }
}

static gboolean
forward_one(const char *slot, const WritePlan *plan, const FileSwap *file, GPtrArray *edited,
            GError **error)
{
    if (g_str_equal(file->before, file->after) || !slot_has(slot, file->after))
        return TRUE;
    if (path_has(plan, file, file->before)) {
        if (trade(slot, plan->worktree, file->path))
            return TRUE;
        if (!lost_a_race())
            return fail_errno(error, "cannot write '%s'", file->path);
    }
    g_ptr_array_add(edited, g_strdup(file->path));
    return TRUE;
}

/* Removals come first, since they may make way for a folder, or for a file in place of one. */
gboolean
swap_forward(const WriteJournal *journal, const WritePlan *plan, GPtrArray *edited, GError **error)
{
    mend_exchanges(journal, plan);
    for (int removing = TRUE; removing >= FALSE; removing--) {
        for (gsize i = 0; i < plan->n_files && edited->len == 0; i++) {
            g_autofree char *slot = slot_of(journal, i);

            if ((*plan->files[i]->after == '\0') == removing &&
                !forward_one(slot, plan, plan->files[i], edited, error))
                return FALSE;
        }
    }
    return sync_stage(journal, error);
}

void
swap_find_late_edits(const WriteJournal *journal, const WritePlan *plan, GPtrArray *edited)
{
    for (gsize i = 0; i < plan->n_files; i++) {
        g_autofree char *slot = slot_of(journal, i);

        if (is_edited(slot, plan->files[i]->before))
            g_ptr_array_add(edited, g_strdup(plan->files[i]->path));
    }
}

static gboolean
back_one(const char *slot, const WritePlan *plan, const FileSwap *file, GHashTable *leave,
         GPtrArray *left, GError **error)
{
    if (slot_has(slot, file->after))
        return TRUE;

    const gboolean is_ours = path_has(plan, file, file->after) &&
                             (leave == NULL || !g_hash_table_contains(leave, file->path));
    const gboolean traded = is_ours && trade(slot, plan->worktree, file->path);

    if (is_ours && !traded && !lost_a_race())
        return fail_errno(error, "cannot put back '%s'", file->path);
    if (traded && !is_edited(slot, file->after))
        return TRUE;
    if (traded) /* They saved it at that very moment. */
        trade(slot, plan->worktree, file->path);
    g_ptr_array_add(left, g_strdup(file->path));
    return TRUE;
}

gboolean
swap_back(const WriteJournal *journal, const WritePlan *plan, GHashTable *leave, GPtrArray *left,
          GError **error)
{
    mend_exchanges(journal, plan);
    for (int removing = TRUE; removing >= FALSE; removing--) {
        for (gsize i = 0; i < plan->n_files; i++) {
            g_autofree char *slot = slot_of(journal, i);

            if ((*plan->files[i]->before == '\0') == removing &&
                !back_one(slot, plan, plan->files[i], leave, left, error))
                return FALSE;
        }
    }
    return sync_stage(journal, error);
}

static void
remove_empty_parents(const char *root, const char *path)
{
    g_autofree char *broken = broken_parent(root, path, FALSE);
    g_autofree char *full = g_build_filename(root, path, NULL);

    if (broken != NULL)
        return;
    rmdir(full); /* It may have been a submodule that was never checked out. */
    for (char *slash; (slash = strrchr(full, '/')) > full + strlen(root);) {
        *slash = '\0';
        if (rmdir(full) != 0)
            break;
    }
}

void
swap_tidy_folders(const WritePlan *plan, gboolean went_forward)
{
    for (gsize i = 0; i < plan->n_files; i++) {
        const FileSwap *file = plan->files[i];
        g_autofree char *inside = g_strconcat(file->path, "/", NULL);

        if (went_forward && file->is_folder)
            g_free(broken_parent(plan->worktree, inside, TRUE));
        else if (went_forward ? *file->after == '\0'
                              : *file->before == '\0' && *file->after != '\0')
            remove_empty_parents(plan->worktree, file->path);
    }
}

static gboolean
save_beside(const char *slot, const WritePlan *plan, const FileSwap *file, GPtrArray *saved,
            GError **error)
{
    g_autofree char *name = g_strdup_printf("%s.yours-%08x", file->path, g_random_int());

    if (!trade(slot, plan->worktree, name))
        return fail_errno(error, "cannot move your edit of '%s' out of %s", file->path, slot);
    g_ptr_array_add(saved, g_steal_pointer(&name));
    return TRUE;
}

gboolean
swap_rescue(const WriteJournal *journal, const WritePlan *plan, GPtrArray *saved, GError **error)
{
    for (gsize i = 0; i < plan->n_files; i++) {
        const FileSwap *file = plan->files[i];
        g_autofree char *slot = slot_of(journal, i);
        g_autofree char *aside = g_strconcat(slot, ".aside", NULL);

        for (char **held = (char *[]){ slot, aside, NULL }; *held != NULL; held++)
            if (kind_of(*held) != 0 && !slot_has(*held, file->before) &&
                !slot_has(*held, file->after) && !save_beside(*held, plan, file, saved, error))
                return FALSE;
    }
    return TRUE;
}
