#include "sandbox/network/known_hosts.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/site.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const char *const kind_names[] = { "learned", "registry", "step", "asked", "again" };

static char *
path_of(const char *repo)
{
    g_autofree char *name = text_file_name(repo);

    return site_path(KNOWN_HOSTS_FOLDER "/%s", name);
}

GPtrArray *
known_hosts_read(const char *repo, KnownKind kind, gint64 since)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = repo != NULL ? path_of(repo) : NULL;
    g_autofree char *text = path != NULL ? files_read(path) : NULL;
    g_auto(GStrv) lines = g_strsplit(text_or(text, ""), "\n", -1);

    for (char **line = lines; *line != NULL; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", 3);

        if ((kind == KNOWN_STEP || kind == KNOWN_ASKED) &&
            g_strcmp0(words[0], kind_names[KNOWN_AGAIN]) == 0)
            g_ptr_array_set_size(found, 0);
        if (g_strv_length(words) == 3 && g_str_equal(words[0], kind_names[kind]) &&
            g_ascii_strtoll(words[2], NULL, 10) >= since &&
            !text_among(words[1], (char **)found->pdata, found->len))
            g_ptr_array_add(found, g_strdup(words[1]));
    }
    return found;
}

gboolean
known_hosts_has(const char *repo, KnownKind kind, const char *what, gint64 since)
{
    g_autoptr(GPtrArray) known = known_hosts_read(repo, kind, since);

    return text_among(what, (char **)known->pdata, known->len);
}

void
known_hosts_add(const char *repo, KnownKind kind, const char *what)
{
    g_autofree char *folder = site_path(KNOWN_HOSTS_FOLDER);
    g_autofree char *path = path_of(repo);
    g_autofree char *line =
        g_strdup_printf("%s %s %" G_GINT64_FORMAT "\n", kind_names[kind], what, clock_now());
    g_auto(Fd) file = files_make_folder(folder, NULL)
                          ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600)
                          : -1;

    if (file < 0 || write(file, line, strlen(line)) < 0)
        g_warning("cannot write %s: %s", path, g_strerror(errno));
}

void
known_hosts_add_new(const char *repo, KnownKind kind, char *const *rules, gsize count)
{
    for (gsize i = 0; i < count; i++)
        if (!known_hosts_has(repo, kind, rules[i], 0))
            known_hosts_add(repo, kind, rules[i]);
}
