#include "base/files.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/site.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void
files_close(Fd fd)
{
    close(fd);
}

char *
files_read(const char *path)
{
    char *text = NULL;

    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

Fd
files_in_memory(gconstpointer data, gsize size)
{
    g_auto(Fd) file = memfd_create("input", MFD_CLOEXEC);

    return file >= 0 && pwrite(file, data, size, 0) == (gssize)size ? g_steal_fd(&file) : -1;
}

gboolean
files_make_folder(const char *path, GError **error)
{
    /* Otherwise a checkout that was moved would reappear in its old place, as an empty shell. */
    if (site_state() != NULL && g_str_has_prefix(path, site_state()) && !site_check_present(error))
        return FALSE;
    return g_mkdir_with_parents(path, 0700) == 0 || fail_errno(error, "cannot create %s", path);
}

/* By descriptor, since a lane can leave paths longer than PATH_MAX. */
static gboolean
remove_at(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return TRUE;
    if (errno != EISDIR)
        return FALSE;
    (void)fchmodat(parent, name, 0700, AT_SYMLINK_NOFOLLOW);

    DIR *folder = fdopendir(openat(parent, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));

    if (folder == NULL)
        return FALSE;
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;)
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
            remove_at(dirfd(folder), entry->d_name);
    closedir(folder);
    return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

gboolean
files_remove(const char *path, GError **error)
{
    return remove_at(AT_FDCWD, path) || fail_errno(error, "cannot remove %s", path);
}

void
files_remove_old(const char *folder, gint64 age_ms)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    gint64 before = clock_now() - age_ms;

    for (const char *name; files != NULL && (name = g_dir_read_name(files)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;

        if (lstat(path, &status) == 0 && status.st_mtime * SECOND_MS < before)
            unlink(path);
    }
}

Fd
files_lock(const char *path, int operation, GError **error)
{
    Fd fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    if (fd >= 0 && TEMP_FAILURE_RETRY(flock(fd, operation)) == 0)
        return fd;
    if (errno == EWOULDBLOCK)
        fail(error, ERROR_CONFLICT, "%s is locked by another process", path);
    else
        fail_errno(error, "cannot lock %s", path);
    if (fd >= 0)
        close(fd);
    return -1;
}
