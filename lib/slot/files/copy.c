#include "slot/files/copy.h"

#include "base/error.h"
#include "base/list.h"
#include "sandbox/safepath.h"
#include "slot/files/ctime.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <unistd.h>

typedef struct {
    Fd parent;
    const char *name;
    struct stat status; /* its mode is 0 if there is no such entry */
} CopyEntry;

static gboolean copy_entry(CopyOptions copy, const CopyEntry *from, const CopyEntry *to,
                           GError **error);

static CopyEntry
look_up(Fd parent, const char *name)
{
    CopyEntry entry = { parent, name };

    if (parent < 0 || fstatat(parent, name, &entry.status, AT_SYMLINK_NOFOLLOW) != 0)
        entry.status.st_mode = 0;
    return entry;
}

/* Size and mtime alone prove nothing: a command can set them, and npm gives all files one mtime. */
static gboolean
is_current(CopyOptions copy, const struct stat *from, const struct stat *to)
{
    if (from->st_mode != to->st_mode || from->st_size != to->st_size ||
        from->st_mtim.tv_sec != to->st_mtim.tv_sec || from->st_mtim.tv_nsec != to->st_mtim.tv_nsec)
        return FALSE;
    if (copy.direction == COPY_IN)
        return ctime_of(to) < copy.clean_at && ctime_of(from) <= ctime_of(to);
    return ctime_of(from) < copy.clean_at && ctime_of(to) <= ctime_of(from);
}

static gboolean
write_file(const CopyEntry *from, const CopyEntry *to)
{
    g_auto(Fd) in =
        openat(from->parent, from->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    g_auto(Fd) out =
        in < 0 ? -1 : openat(to->parent, to->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    gssize sent = 0;

    if (out < 0)
        return FALSE;
    if (ioctl(out, FICLONE, in) != 0)
        do
            sent = sendfile(out, in, NULL, INT_MAX);
        while (sent > 0);
    return sent == 0 && fchmod(out, from->status.st_mode & 0777) == 0;
}

static gboolean
write_link(const CopyEntry *from, const CopyEntry *to)
{
    char target[PATH_MAX] = "";

    return readlinkat(from->parent, from->name, target, sizeof target - 1) > 0 &&
           symlinkat(target, to->parent, to->name) == 0;
}

static gboolean
copy_leaf(const CopyEntry *from, const CopyEntry *to, GError **error)
{
    struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, from->status.st_mtim };
    gboolean written = S_ISLNK(from->status.st_mode) ? write_link(from, to) : write_file(from, to);

    return (written && utimensat(to->parent, to->name, times, AT_SYMLINK_NOFOLLOW) == 0) ||
           fail_errno(error, "cannot copy %s", from->name);
}

static gboolean
remove_extra(Fd from, Fd to, GError **error)
{
    g_autoptr(GPtrArray) names = safepath_list(to, error);

    if (names == NULL)
        return FALSE;
    FOR_EACH (char, name, names)
        if (faccessat(from, name, F_OK, AT_SYMLINK_NOFOLLOW) != 0 &&
            !safepath_remove(to, name, error))
            return FALSE;
    return TRUE;
}

static gboolean
copy_folder(CopyOptions copy, const CopyEntry *from, const CopyEntry *to, GError **error)
{
    gboolean exists = S_ISDIR(to->status.st_mode);
    mode_t mode = (from->status.st_mode & 0777) | S_IRWXU;

    if (!exists && mkdirat(to->parent, to->name, mode) != 0)
        return fail_errno(error, "cannot create %s", to->name);
    if (exists && (to->status.st_mode & 07777) != mode)
        (void)fchmodat(to->parent, to->name, mode, 0);

    g_auto(Fd) source = safepath_open_folder(from->parent, from->name);
    g_auto(Fd) target = source >= 0 ? safepath_open_folder(to->parent, to->name) : -1;

    if (target < 0)
        return fail_errno(error, "cannot copy %s", from->name);

    g_autoptr(GPtrArray) names = safepath_list(source, error);

    if (names == NULL ||
        (exists && copy.direction != COPY_OUT_ADD && !remove_extra(source, target, error)))
        return FALSE;
    FOR_EACH (char, name, names) {
        CopyEntry inner_from = look_up(source, name),
                  inner_to = look_up(exists ? target : -1, name);

        inner_to.parent = target;
        if (!copy_entry(copy, &inner_from, &inner_to, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean
copy_entry(CopyOptions copy, const CopyEntry *from, const CopyEntry *to, GError **error)
{
    mode_t mode = from->status.st_mode;
    gboolean is_leaf = S_ISREG(mode) || S_ISLNK(mode);

    if (S_ISDIR(mode) && S_ISDIR(to->status.st_mode))
        return copy_folder(copy, from, to, error);
    if (is_leaf && is_current(copy, &from->status, &to->status))
        return TRUE;
    if (copy.direction == COPY_OUT_ADD && !S_ISDIR(mode) &&
        (!is_leaf || ctime_of(&from->status) < copy.clean_at))
        return TRUE;
    if (to->status.st_mode != 0 && !safepath_remove(to->parent, to->name, error))
        return FALSE;
    if (S_ISDIR(mode))
        return copy_folder(copy, from, to, error);
    return !is_leaf || copy_leaf(from, to, error);
}

gboolean
copy_path(CopyOptions copy, CopyPath from, CopyPath to, GError **error)
{
    g_auto(Fd) from_parent = safepath_open_parent(from.root, from.relative, FALSE);
    CopyEntry source = look_up(from_parent, safepath_basename(from.relative));
    g_auto(Fd) to_parent = safepath_open_parent(to.root, to.relative, source.status.st_mode != 0);

    if (to_parent < 0) {
        /* The tree has a file or a link where the path needs a folder, and what is tracked wins. */
        gboolean displaced = copy.direction == COPY_IN && (errno == ENOTDIR || errno == ELOOP);

        return source.status.st_mode == 0 || displaced ||
               fail_errno(error, "cannot copy %s", to.relative);
    }

    CopyEntry target = look_up(to_parent, safepath_basename(to.relative));

    return copy_entry(copy, &source, &target, error);
}
