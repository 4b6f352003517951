/* The mirror's folder, before libgit2 opens it. */
#include "base/files.h"
#include "git/merge.h"
#include "git/mirror.h"

#include <sys/file.h>

static gboolean
write_in(const char *folder, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return g_file_set_contents(path, text, -1, error);
}

/*
 * Writes the files directly, since git init would use the user's templates and default formats.
 * HEAD comes last, and so marks the mirror as complete.
 */
gboolean
mirror_create(const char *path, GError **error)
{
    static const char *const folders[] = { "objects/info", "objects/pack", "refs/heads" };
    g_autofree char *head = g_build_filename(path, "HEAD", NULL);

    if (g_file_test(head, G_FILE_TEST_EXISTS))
        return TRUE;
    for (gsize i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *folder = g_build_filename(path, folders[i], NULL);

        if (!files_make_folder(folder, error))
            return FALSE;
    }
    return write_in(path, "config",
                    "[core]\n\trepositoryformatversion = 0\n\tbare = true\n"
                    "[uploadpack]\n\tallowAnySHA1InWant = true\n"
                    "[receive]\n\tautogc = false\n"
                    "[include]\n\tpath = " MERGE_DRIVERS "\n",
                    error) &&
           write_in(path, "HEAD", "ref: refs/lines/target\n", error);
}

Fd
mirror_lock(const char *path, GError **error)
{
    /* The name stays as it is, so that gates of different versions exclude each other. */
    g_autofree char *lock_path = g_build_filename(path, "held", NULL);

    return files_lock(lock_path, LOCK_EX, error);
}
