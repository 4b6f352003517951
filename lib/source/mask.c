/*
 * One regular expression for each language finds its comments and its strings, whose
 * content is the group named `inside`. That is not a parser. Where it is fooled, a
 * mutant fails to build or a test is not found, and both of those are allowed for.
 */
#include "source/mask.h"

#include <string.h>

#define SLASH_COMMENT "(?<comment>//[^\\n]*|/\\*(?:[^*]++|\\*(?!/))*+(?:\\*/)?)"
#define QUOTED(quote) quote "(?<inside>(?:[^" quote "\\\\\\n]++|\\\\.)*+)" quote
#define LONG_QUOTED(quote) quote "(?<inside>(?:[^" quote "\\\\]++|\\\\.)*+)" quote
#define TRIPLE(quote) quote "{3}(?<inside>(?:[^" quote "\\\\]++|\\\\.|" quote "(?!" quote quote "))*+)" quote "{3}"
#define CHARACTER "'(?<inside>[^'\\\\\\n]|[\\x80-\\xff]{2,4}|\\\\.[^'\\n]{0,8})'"
#define JS_REGEX "(?<=[(,=:!&|?]|[(,=:!&|?] |return )/(?<inside>(?:[^/\\\\\\[\\n]++|\\\\.|\\[(?:[^\\]\\\\\\n]|\\\\.)*+\\])++)/"

static const char *const patterns[] = {
    [LANGUAGE_PYTHON] = "(?<comment>#[^\\n]*)|" TRIPLE("\"") "|" TRIPLE("'") "|" QUOTED("\"") "|" QUOTED("'"),
    [LANGUAGE_JAVASCRIPT] = SLASH_COMMENT "|" QUOTED("\"") "|" QUOTED("'") "|" LONG_QUOTED("`") "|" JS_REGEX,
    [LANGUAGE_GO] = SLASH_COMMENT "|" QUOTED("\"") "|`(?<inside>[^`]*+)`|" CHARACTER,
    [LANGUAGE_RUST] = SLASH_COMMENT "|\\bb?r(?<hashes>#*)\"(?<inside>.*?)\"\\k<hashes>|" LONG_QUOTED("\"") "|" CHARACTER,
    [LANGUAGE_JAVA] = SLASH_COMMENT "|" TRIPLE("\"") "|" QUOTED("\"") "|" CHARACTER,
    [LANGUAGE_C] = SLASH_COMMENT "|\\bR\"(?<tag>\\w*)\\((?<inside>.*?)\\)\\k<tag>\"|" QUOTED("\"") "|" CHARACTER,
    [LANGUAGE_OTHER] = NULL,
};

static void
fill(char *masked, int start, int end, char filler)
{
    for (int i = start; i < end; i++)
        if (masked[i] != '\n' && masked[i] != '\r')
            masked[i] = filler;
}

/* A triple-quoted string that starts the file, or starts the line after a colon. */
static gboolean
is_docstring(const char *masked, int start)
{
    int at = start;

    if (strncmp(masked + start, "\"\"\"", 3) != 0 && strncmp(masked + start, "'''", 3) != 0)
        return FALSE;
    while (at > 0 && g_ascii_isspace(masked[at - 1]))
        at--;
    return at == 0 || (masked[at - 1] == ':' && memchr(masked + at, '\n', start - at) != NULL);
}

char *
source_mask(Language language, const char *text)
{
    static GRegex *compiled[G_N_ELEMENTS(patterns)];
    char *masked = g_strdup(text);
    g_autoptr(GMatchInfo) match = NULL;
    int start, end, from, to;

    if (patterns[language] == NULL)
        return masked;
    if (compiled[language] == NULL)
        compiled[language] = g_regex_new(patterns[language], G_REGEX_RAW | G_REGEX_DOTALL | G_REGEX_DUPNAMES, 0, NULL);
    for (g_regex_match(compiled[language], text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_match_info_fetch_pos(match, 0, &start, &end);
        if (!g_match_info_fetch_named_pos(match, "inside", &from, &to) || from < 0 ||
            (language == LANGUAGE_PYTHON && is_docstring(masked, start)))
            fill(masked, start, end, ' ');
        else
            fill(masked, from, to, MASK_STRING);
    }
    return masked;
}
