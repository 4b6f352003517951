#include "sandbox/safepath.h"

#include "base/error.h"
#include "base/list.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWNER_ONLY 0600

const char *
safepath_within(const char *folder, const char *path)
{
    gsize length = g_str_equal(folder, "/") ? 0 : strlen(folder);

    if (strncmp(folder, path, length) != 0)
        return NULL;
    if (path[length] == '/')
        return path + length + 1;
    return path[length] == '\0' ? path + length : NULL;
}

const char *
safepath_basename(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash != NULL ? slash + 1 : path;
}

char *
safepath_resolve(const char *path)
{
    return path != NULL ? realpath(path, NULL) : NULL;
}

Fd
safepath_open_folder(int parent, const char *name)
{
    return openat(parent, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

Fd
safepath_open_parent(const char *root, const char *relative, gboolean create)
{
    g_auto(GStrv) names = g_strsplit(relative, "/", -1);

    if (names[0] == NULL || g_strv_contains((const char *const *)names, "..")) {
        errno = EINVAL;
        return -1;
    }

    Fd folder = open(root, O_DIRECTORY | O_CLOEXEC);

    for (char **name = names; folder >= 0 && name[1] != NULL; name++) {
        g_auto(Fd) parent = folder;

        if (create && mkdirat(parent, *name, 0755) != 0 && errno != EEXIST)
            return -1;
        folder = safepath_open_folder(parent, *name);
    }
    return folder;
}

/* Writing over one of our own files is much cheaper than making a new one. */
static gboolean
is_reusable(int parent, const char *name)
{
    struct stat file;

    return fstatat(parent, name, &file, AT_SYMLINK_NOFOLLOW) == 0 &&
           file.st_mode == (S_IFREG | OWNER_ONLY) && file.st_nlink == 1;
}

gboolean
safepath_write(const char *root, const char *relative, const char *text, GError **error)
{
    g_auto(Fd) parent = safepath_open_parent(root, relative, TRUE);
    const char *name = safepath_basename(relative);

    if (parent >= 0 && !is_reusable(parent, name) && !safepath_remove(parent, name, error))
        return FALSE;

    g_auto(Fd) file =
        parent < 0 ? -1
                   : openat(parent, name, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, OWNER_ONLY);
    const gssize size = (gssize)strlen(text);
    gssize done = 0;

    for (gssize written;
         file >= 0 && done < size && (written = write(file, text + done, size - done)) > 0;)
        done += written;
    return (file >= 0 && done == size && ftruncate(file, size) == 0) ||
           fail_errno(error, "cannot write %s/%s", root, relative);
}

static gboolean
is_folder_around(int parent, const char *path, const char *const *spared)
{
    struct stat folder;

    while (*spared != NULL && safepath_within(path, *spared) == NULL)
        spared++;
    return *spared != NULL &&
           fstatat(parent, safepath_basename(path), &folder, AT_SYMLINK_NOFOLLOW) == 0 &&
           (folder.st_mode & (S_IFMT | S_IRWXU)) == (S_IFDIR | S_IRWXU);
}

static gboolean
clear_entry(int parent, const char *path, const char *const *spared, GError **error)
{
    if (g_strv_contains(spared, path))
        return TRUE;
    if (!is_folder_around(parent, path, spared))
        return safepath_remove(parent, safepath_basename(path), error);

    g_auto(Fd) folder = safepath_open_folder(parent, safepath_basename(path));
    g_autoptr(GPtrArray) names = safepath_list(folder, error);

    if (names == NULL)
        return FALSE;
    FOR_EACH (char, name, names) {
        g_autofree char *inner = g_build_filename(path, name, NULL);

        if (!clear_entry(folder, inner, spared, error))
            return FALSE;
    }
    return TRUE;
}

gboolean
safepath_clear(const char *root, const char *relative, const char *const *spared, GError **error)
{
    g_auto(Fd) parent = safepath_open_parent(root, relative, TRUE);

    return parent >= 0 ? clear_entry(parent, relative, spared, error)
                       : fail_errno(error, "cannot clear %s/%s", root, relative);
}

gboolean
safepath_remove(int parent, const char *name, GError **error)
{
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return TRUE;

    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d/%s", parent, name);

    return files_remove(path, error);
}

GPtrArray *
safepath_list(int folder, GError **error)
{
    Fd own = safepath_open_folder(folder, ".");
    DIR *stream = own >= 0 ? fdopendir(own) : NULL;

    if (stream == NULL) {
        fail_errno(error, "cannot list a folder");
        return NULL;
    }

    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    for (const struct dirent *entry; (entry = readdir(stream)) != NULL;)
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
            g_ptr_array_add(names, g_strdup(entry->d_name));
    closedir(stream);
    return names;
}
