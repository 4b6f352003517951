/*
 * Runners end with a stack trace or a footer, so the end of their output often lacks the error. We
 * look for a line that states one, and failing that, for a line that only names a failed test.
 */
#include "base/excerpt.h"

#include "base/text.h"

#include <string.h>

#define LINES_BEFORE 3
#define CUT_MARK "[…]\n"

static const char *const patterns[] = {
    "^\\s*E {3}|\\w*(Error|Exception)( \\[\\w+\\])?:|\\berror( TS\\d+|\\[\\w+\\])?:|\\bERROR:|"
    "[Aa]ssertion.* failed|panicked at |^\\s*panic: |^\\s*[Ee]xpected\\b|: Failure$",
    "^\\s*(not ok|--- FAIL|FAIL(ED)?)\\b|\\*\\*\\*Failed",
};

static const char *
line_start(const char *text, const char *at)
{
    while (at > text && at[-1] != '\n')
        at--;
    return at;
}

/* Lends the start of the first line of `text` that states an error; or NULL. */
static const char *
find_error(const char *text)
{
    for (gsize i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autoptr(GRegex) regex = g_regex_new(patterns[i], G_REGEX_MULTILINE, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        int end;

        if (g_regex_match(regex, text, 0, &match) && g_match_info_fetch_pos(match, 0, NULL, &end))
            return line_start(text, text + end - 1);
    }
    return NULL;
}

/* The lines before an error often show the code that failed. They get a third of the room. */
static char *
cut_around(const char *text, const char *error, gsize most)
{
    const char *start = error;

    for (int i = 0; i < LINES_BEFORE && start > text; i++) {
        const char *earlier = line_start(text, start - 1);

        if ((gsize)(error - earlier) <= most / 3)
            start = earlier;
    }
    if (strlen(start) <= most)
        return g_strconcat(start > text ? CUT_MARK : "", start, NULL);

    const char *end = line_start(text, start + most);

    if (end <= error)
        end = g_utf8_find_prev_char(text, start + most);
    return g_strdup_printf("%s%.*s%s" CUT_MARK, start > text ? CUT_MARK : "", (int)(end - start),
                           start, end[-1] == '\n' ? "" : " ");
}

char *
excerpt_at_error(const char *output, gsize most)
{
    g_autofree char *text = text_printable(output);
    const char *error = find_error(text);

    return error != NULL ? cut_around(text, error, most) : text_tail(text, most);
}

char *
excerpt_with_tail(const char *output, gsize most)
{
    g_autofree char *text = text_printable(output);
    const char *error = strlen(text) > most ? find_error(text) : NULL;

    if (error == NULL || strlen(error) < most)
        return text_tail(text, most);

    g_autofree char *start = cut_around(text, error, most / 3);
    g_autofree char *end = text_tail(text, most - most / 3);

    return g_strconcat(start, end, NULL);
}
