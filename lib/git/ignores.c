#include "git/ignores.h"

#include "base/files.h"
#include "base/text.h"
#include "git/command.h"

/* The files' paths, one a line. */
#define LIST_NAME "ignore-files"

gboolean
ignores_record(const char *repository, const char *checkout, GError **error)
{
    g_autofree char *usual = g_build_filename(g_get_user_config_dir(), "git", "ignore", NULL);
    g_autofree char *global = gitcmd_read(
        checkout, ARGV("config", "--type=path", "--default", usual, "core.excludesFile"), error);
    g_autofree char *local =
        global != NULL
            ? gitcmd_read(checkout, ARGV("rev-parse", "--git-path", "info/exclude"), error)
            : NULL;

    if (local == NULL)
        return FALSE;

    g_autofree char *first = g_canonicalize_filename(global, checkout);
    g_autofree char *second = g_canonicalize_filename(local, checkout);
    g_autofree char *list = g_strconcat(first, "\n", second, NULL);
    g_autofree char *path = g_build_filename(repository, LIST_NAME, NULL);
    g_autofree char *before = files_read(path);

    return g_strcmp0(before, list) == 0 || g_file_set_contents(path, list, -1, error);
}

void
ignores_append(GString *patterns, const char *repository)
{
    g_autofree char *path = g_build_filename(repository, LIST_NAME, NULL);
    g_autofree char *list = files_read(path);
    g_auto(GStrv) files = g_strsplit(text_or(list, ""), "\n", -1);

    for (char **file = files; *file != NULL; file++) {
        g_autofree char *text = files_read(*file);

        if (text != NULL)
            g_string_append_printf(patterns, "%s\n", text + text_mark_length(text));
    }
}
