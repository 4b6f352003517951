#include "sandbox/beneath.h"

#include "base/error.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *
beneath_rest(const char *folder, const char *path)
{
    gsize length = g_str_equal(folder, "/") ? 0 : strlen(folder);

    if (strncmp(folder, path, length) != 0)
        return NULL;
    if (path[length] == '/')
        return path + length + 1;
    return path[length] == '\0' ? path + length : NULL;
}

const char *
beneath_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash != NULL ? slash + 1 : path;
}

char *
beneath_resolve(const char *path)
{
    return path != NULL ? realpath(path, NULL) : NULL;
}

Fd
beneath_enter(int parent, const char *name)
{
    return openat(parent, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

Fd
beneath_open_parent(const char *root, const char *relative, gboolean create)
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
        folder = beneath_enter(parent, *name);
    }
    return folder;
}

gboolean
beneath_write(const char *root, const char *relative, const char *text, GError **error)
{
    g_auto(Fd) parent = beneath_open_parent(root, relative, TRUE);
    const char *name = beneath_name(relative);

    if (parent >= 0 && !beneath_remove(parent, name, error))
        return FALSE;

    g_auto(Fd) file =
        parent < 0 ? -1 : openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    gssize left = (gssize)strlen(text);

    for (gssize written; file >= 0 && left > 0 && (written = write(file, text, left)) > 0;) {
        text += written;
        left -= written;
    }
    return (file >= 0 && left == 0) || fail_errno(error, "cannot write %s/%s", root, relative);
}

gboolean
beneath_remove(int parent, const char *name, GError **error)
{
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return TRUE;

    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d/%s", parent, name);

    return files_remove(path, error);
}

GPtrArray *
beneath_list(int folder, GError **error)
{
    Fd own = beneath_enter(folder, ".");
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
