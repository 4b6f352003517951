/*
 * One regular expression for each language finds its comments and its strings. A comment sets no
 * group, and the last group that a string sets is its content. That is not a parser. Where it is
 * fooled, a mutant fails to build or a test is not found, and both of those are allowed for.
 *
 * (*SKIP) keeps the time linear: what follows a quote that is never closed is not searched again.
 */
#include "source/mask.h"

#include "base/text.h"

#include <string.h>

#define ESCAPE "\\\\\\r?."
#define SLASH_COMMENT "//[^\\n]*|/\\*(?:[^*]++|\\*(?!/))*+(?:\\*/)?"
#define QUOTED(quote) quote "((?:[^" quote "\\\\\\n]++|" ESCAPE ")*+)(*SKIP)" quote
#define TRIPLE(quote)                                                                              \
    quote "{3}((?:[^" quote "\\\\]++|" ESCAPE "|" quote "(?!" quote quote "))*+)(*SKIP)" quote "{" \
          "3"                                                                                      \
          "}"
#define CHARACTER "'([^'\\\\\\n]|[\\x80-\\xff]{2,4}|\\\\.[^'\\n]{0,8})'"
#define JS_TEMPLATE                                                                                \
    "`((?:[^`\\\\$]++|" ESCAPE "|\\$\\{(?:[^`{}]++|`[^`\\n]{0,200}+`){0,20}+\\}|\\$)*+)(*SKIP)`"
#define JS_REGEX                                                                                   \
    "(?<=[(\\[,=:!&|?]|[(,=:!&|?] |=> |return |  |\\t)/(?![ "                                      \
    "=>])((?:[^/\\\\\\[\\n]++|\\\\.|\\[(?:[^\\]\\\\\\n]|\\\\.)*+\\]?)++)(*SKIP)/"
#define RUST_STRING                                                                                \
    "\\b[bc]?r(?<hashes>#*)\"(.*?)(?:\"\\k<hashes>|\\z)|\"((?:[^\"\\\\]++|" ESCAPE ")*+)(*SKIP)\""
#define CPP_RAW_STRING "\\b(?:u8|[uUL])?R\"(?<tag>\\w*)\\((.*?)(?:\\)\\k<tag>\"|\\z)"

static const char *const patterns[] = {
    [LANGUAGE_PYTHON] = "#[^\\n]*|(?:\\b[rRuU])?(?:" TRIPLE("\"") "|" TRIPLE("'") "|" QUOTED(
        "\"") "|" QUOTED("'") ")",
    [LANGUAGE_JAVASCRIPT] =
        "\\A#![^\\n]*|" SLASH_COMMENT "|" QUOTED("\"") "|" QUOTED("'") "|" JS_TEMPLATE "|" JS_REGEX,
    [LANGUAGE_GO] = SLASH_COMMENT "|" QUOTED("\"") "|`([^`]*+)`|" CHARACTER,
    [LANGUAGE_RUST] = SLASH_COMMENT "|" RUST_STRING "|" CHARACTER,
    [LANGUAGE_JAVA] = SLASH_COMMENT "|" TRIPLE("\"") "|" QUOTED("\"") "|" CHARACTER,
    [LANGUAGE_C] = SLASH_COMMENT "|" CPP_RAW_STRING "|" QUOTED("\"") "|" CHARACTER,
    [LANGUAGE_OTHER] = NULL,
};

static void
fill(char *masked, int start, int end, char filler)
{
    for (int i = start; i < end; i++)
        if (masked[i] != '\n' && masked[i] != '\r')
            masked[i] = filler;
}

/* How many brackets the code from `start` to `end` leaves open. */
static int
count_brackets(const char *text, int start, int end)
{
    int open = 0;

    for (int i = start; i < end; i++)
        open += (strchr("([{", text[i]) != NULL) - (strchr(")]}", text[i]) != NULL);
    return open;
}

/* Whether a string has its lines to itself. Outside brackets, that makes it a docstring. */
static gboolean
stands_alone(const char *text, int start, int end)
{
    const int first = (int)text_mark_length(text);

    while (start > first && (text[start - 1] == ' ' || text[start - 1] == '\t'))
        start--;
    while (text[end] == ' ' || text[end] == '\t')
        end++;
    if (start > first && text[start - 1] != '\n')
        return FALSE;

    const int above = start - (start > 2 && text[start - 2] == '\r' ? 3 : 2);

    return (above < 0 || text[above] != '\\') && strchr("#\r\n", text[end]) != NULL;
}

char *
source_mask(Language language, const char *text)
{
    static GRegex *compiled[G_N_ELEMENTS(patterns)];
    char *masked = g_strdup(text);
    g_autoptr(GMatchInfo) match = NULL;
    int brackets = 0, start, end, from, to;

    if (patterns[language] == NULL)
        return masked;
    if (compiled[language] == NULL)
        compiled[language] = g_regex_new(patterns[language], G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_regex_match(compiled[language], text, 0, &match);
    for (int read = 0; g_match_info_matches(match); read = end, g_match_info_next(match, NULL)) {
        const int content = g_match_info_get_match_count(match) - 1;

        g_match_info_fetch_pos(match, 0, &start, &end);
        g_match_info_fetch_pos(match, content, &from, &to);
        brackets += count_brackets(text, read, start);
        if (content == 0 ||
            (language == LANGUAGE_PYTHON && brackets == 0 && stands_alone(text, start, end)))
            fill(masked, start, end, ' ');
        else
            fill(masked, from, to, MASK_STRING);
    }
    return masked;
}
