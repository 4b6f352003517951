#include "git/glob.h"

#include <fnmatch.h>

/* Without the empty names and dots of "./src//a/". */
static GStrv
names_of(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();

    for (char **part = parts; *part != NULL; part++)
        if (**part != '\0' && !g_str_equal(*part, "."))
            g_strv_builder_add(names, *part);
    return g_strv_builder_end(names);
}

/* Brackets are also common in real names, such as app/[id]/page.js. */
static gboolean
name_matches(const char *pattern, const char *name)
{
    return g_str_equal(pattern, name) || fnmatch(pattern, name, 0) == 0;
}

gboolean
glob_matches(const char *pattern, const char *path)
{
    g_auto(GStrv) wanted = names_of(pattern);
    g_auto(GStrv) names = names_of(path);
    char **want = wanted, **name = names;
    char **after_stars = NULL, **resume = NULL; /* On a mismatch, backtrack to the last `**`. */

    while (*want != NULL) {
        if (g_str_equal(*want, "**")) {
            after_stars = ++want;
            resume = name;
        } else if (*name != NULL && name_matches(*want, *name)) {
            want++;
            name++;
        } else if (after_stars != NULL && *resume != NULL) {
            want = after_stars;
            name = ++resume;
        } else {
            return FALSE;
        }
    }
    return *pattern != '\0';
}

gboolean
glob_any_matches(char *const *patterns, gsize count, const char *path)
{
    for (gsize i = 0; i < count; i++)
        if (glob_matches(patterns[i], path))
            return TRUE;
    return FALSE;
}
