/* What one night's config leaves for the next: a lone repository's name, and which checks ran. */
#include "config/loader.h"

#include "base/files.h"
#include "base/site.h"
#include "base/text.h"
#include "detect/detect.h"

#include <string.h>

#define NAME_FILE "name"
#define CHECKS_FOLDER "checks"
#define LONGEST_NAME 60

/* The last part of a path or URL, as far as it makes a good name. */
static char *
name_from_location(const char *place)
{
    g_autofree char *last = g_filename_display_basename(place);
    GString *name = g_string_new(NULL);

    if (g_str_has_suffix(last, ".git"))
        *strrchr(last, '.') = '\0';
    for (const char *at = last; *at != '\0' && name->len < LONGEST_NAME;
         at = g_utf8_next_char(at)) {
        if (g_unichar_isalnum(g_utf8_get_char(at)))
            g_string_append_unichar(name, g_utf8_get_char(at));
        else if (name->len > 0)
            g_string_append_c(name, strchr("._", *at) != NULL ? *at : '-');
    }
    if (name->len == 0)
        g_string_assign(name, "repo");
    return g_string_free(name, FALSE);
}

/* Empty if there is no such file in the state folder. */
static char *
read_saved(const char *file)
{
    g_autofree char *path = site_state() != NULL ? site_path("%s", file) : NULL;
    g_autofree char *text = path != NULL ? files_read(path) : NULL;

    return g_strstrip(g_strdup(text_or(text, "")));
}

static gboolean
save(const char *file, const char *text, GError **error)
{
    g_autofree char *saved = read_saved(file);
    g_autofree char *path = site_path("%s", file);
    g_autofree char *folder = g_path_get_dirname(path);

    return g_str_equal(saved, text) ||
           (files_make_folder(folder, error) && g_file_set_contents(path, text, -1, error));
}

static char *
checks_file(const RepoConfig *repo)
{
    g_autofree char *name = text_file_name(repo->name);

    return g_build_filename(CHECKS_FOLDER, name, NULL);
}

static gboolean
save_checks(const RepoConfig *repo, GError **error)
{
    g_autofree char *file = checks_file(repo);
    g_autoptr(GString) labels = g_string_new(NULL);

    for (gsize i = 0; i < repo->n_checks; i++)
        g_string_append_printf(labels, "%s\n", detect_check_label(repo->checks[i]));
    return save(file, g_strstrip(labels->str), error);
}

char *
config_default_repo_name(const char *root, const char *place)
{
    g_autofree char *saved = read_saved(NAME_FILE);
    g_autofree char *absolute = g_canonicalize_filename(text_or(place, "."), root);

    return text_is_empty(saved) ? name_from_location(absolute) : g_steal_pointer(&saved);
}

GStrv
config_saved_checks(const RepoConfig *repo)
{
    g_autofree char *file = checks_file(repo);
    g_autofree char *labels = read_saved(file);

    return g_strsplit(labels, "\n", -1);
}

gboolean
config_save_detected(const Config *config, GError **error)
{
    for (gsize i = 0; i < config->n_repos; i++)
        if (!save_checks(config->repos[i], error))
            return FALSE;
    return config->n_repos != 1 || save(NAME_FILE, config->repos[0]->name, error);
}
