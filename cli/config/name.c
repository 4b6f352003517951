/* The name of a repository that the config does not name. */
#include "config/parse.h"

#include "base/files.h"
#include "base/site.h"
#include "base/text.h"

#include <string.h>

#define NAME_FILE "name"
#define LONGEST_NAME 60

/* The last part of a path or URL, as far as it makes a good name. */
static char *
name_after(const char *place)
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

static char *
kept_name(void)
{
    g_autofree char *path = site_state() != NULL ? site_path(NAME_FILE) : NULL;
    char *name = path != NULL ? files_read(path) : NULL;

    return name != NULL ? g_strstrip(name) : NULL;
}

char *
config_lone_name(const char *root, const char *place)
{
    g_autofree char *kept = kept_name();
    g_autofree char *absolute = g_canonicalize_filename(text_or(place, "."), root);

    return text_is_empty(kept) ? name_after(absolute) : g_steal_pointer(&kept);
}

gboolean
config_keep_name(const Config *config, GError **error)
{
    g_autofree char *kept = kept_name();
    g_autofree char *path = site_path(NAME_FILE);

    return config->n_repos != 1 || g_strcmp0(kept, config->repos[0]->name) == 0 ||
           (files_make_folder(site_state(), error) &&
            g_file_set_contents(path, config->repos[0]->name, -1, error));
}
