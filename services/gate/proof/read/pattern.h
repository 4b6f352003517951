/*
 * Regular expressions that are string literals, each compiled once. They match bytes, so the text
 * need not be UTF-8, and ^ and $ match at every line.
 */
#pragma once

#include <glib.h>

const GRegex *pattern_compiled(const char *pattern);

gboolean pattern_is_in(const char *pattern, const char *text);

/* Never NULL: ask g_match_info_matches(). It borrows `text`. */
GMatchInfo *pattern_search(const char *pattern, const char *text);

/* What the first match covers, which \K and lookahead can narrow; or NULL. */
char *pattern_extract(const char *pattern, const char *text);

/* What every match covers, as a new array of strings. */
GPtrArray *pattern_extract_all(const char *pattern, const char *text);
