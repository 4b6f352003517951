#include "git/lfs.h"

#include "base/error.h"
#include "base/files.h"
#include "git/command.h"

#include <gio/gio.h>
#include <stdio.h>

#define ADDED_POINTER "\n+oid sha256:"
#define ID_LENGTH 64

static char *
object_path(const char *git_dir, const char *id)
{
    return g_strdup_printf("%s/lfs/objects/%.2s/%.2s/%s", git_dir, id, id + 2, id);
}

static gboolean
copy(const char *from, const char *to, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(to);
    g_autofree char *partial = g_strconcat(to, ".part", NULL);
    g_autoptr(GFile) source = g_file_new_for_path(from);
    g_autoptr(GFile) destination = g_file_new_for_path(partial);

    return g_file_test(to, G_FILE_TEST_EXISTS) ||
           (files_make_folder(folder, error) &&
            g_file_copy(source, destination, G_FILE_COPY_OVERWRITE, NULL, NULL, NULL, error) &&
            (rename(partial, to) == 0 || fail_errno(error, "cannot write %s", to)));
}

GStrv
lfs_share(const char *mirror, const char *known, const char *tip, const char *checkout,
          GError **error)
{
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    g_autofree char *store = g_build_filename(mirror, "lfs", "objects", NULL);

    if (!g_file_test(store, G_FILE_TEST_IS_DIR))
        return g_strv_builder_end(ids);

    g_autofree char *patches =
        gitcmd_read(mirror,
                    ARGV("log", "--patch", "--no-color", "--format=", "-G^oid sha256:", tip,
                         "--not", known, "--"),
                    error);
    g_autofree char *theirs =
        patches != NULL && checkout != NULL
            ? gitcmd_read(checkout, ARGV("rev-parse", "--path-format=absolute", "--git-common-dir"),
                          error)
            : NULL;

    if (patches == NULL || (checkout != NULL && theirs == NULL))
        return NULL;
    for (const char *at = patches; (at = strstr(at, ADDED_POINTER)) != NULL;) {
        at += strlen(ADDED_POINTER);
        if (strspn(at, "0123456789abcdef") != ID_LENGTH)
            continue;

        g_autofree char *id = g_strndup(at, ID_LENGTH);
        g_autofree char *from = object_path(mirror, id);
        g_autofree char *to = theirs != NULL ? object_path(theirs, id) : NULL;

        if (!g_file_test(from, G_FILE_TEST_IS_REGULAR))
            continue;
        if (to != NULL && !copy(from, to, error))
            return NULL;
        g_strv_builder_add(ids, id);
    }
    return g_strv_builder_end(ids);
}
