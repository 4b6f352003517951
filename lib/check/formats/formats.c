#include "check/formats/formats.h"

#include <string.h>

char *
formats_next_line(char **rest)
{
    return *rest != NULL ? g_strchomp(strsep(rest, "\n")) : NULL;
}

GRegex *
formats_regex(GRegex **cache, const char *pattern)
{
    if (*cache == NULL)
        *cache = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return *cache;
}

GStrv
formats_match(const GRegex *regex, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(regex, text, 0, &match))
        return NULL;

    int count = g_regex_get_capture_count(regex) + 1;
    GStrv groups = g_new0(char *, count + 1);

    for (int i = 0; i < count; i++)
        groups[i] =
            i < g_match_info_get_match_count(match) ? g_match_info_fetch(match, i) : g_strdup("");
    return groups;
}
