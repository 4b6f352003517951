#include "proof/read/pattern.h"

const GRegex *
pattern_compiled(const char *pattern)
{
    static GHashTable *by_address;

    if (by_address == NULL)
        by_address = g_hash_table_new(NULL, NULL);

    GRegex *regex = g_hash_table_lookup(by_address, pattern);

    if (regex == NULL) {
        regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF, 0,
                            NULL);
        g_assert(regex != NULL);
        g_hash_table_insert(by_address, (gpointer)pattern, regex);
    }
    return regex;
}

gboolean
pattern_is_in(const char *pattern, const char *text)
{
    return g_regex_match(pattern_compiled(pattern), text, 0, NULL);
}

GMatchInfo *
pattern_search(const char *pattern, const char *text)
{
    GMatchInfo *match;

    g_regex_match(pattern_compiled(pattern), text, 0, &match);
    return match;
}

char *
pattern_extract(const char *pattern, const char *text)
{
    g_autoptr(GMatchInfo) match = pattern_search(pattern, text);

    return g_match_info_matches(match) ? g_match_info_fetch(match, 0) : NULL;
}

GPtrArray *
pattern_extract_all(const char *pattern, const char *text)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GMatchInfo) match = pattern_search(pattern, text);

    for (; g_match_info_matches(match); g_match_info_next(match, NULL))
        g_ptr_array_add(found, g_match_info_fetch(match, 0));
    return found;
}
