#include "briefs/markdown.h"

#include <string.h>

#define TAB_WIDTH 4
#define ZERO_WIDTH_SPACE 0x200b
#define DEEPEST_HEADING 6

const char *
markdown_skip_space(const char *text)
{
    while (g_unichar_isspace(g_utf8_get_char(text)) || g_utf8_get_char(text) == ZERO_WIDTH_SPACE)
        text = g_utf8_next_char(text);
    return text;
}

guint
markdown_indent(const char *line)
{
    guint width = 0;

    for (const char *end = markdown_skip_space(line); line < end; line = g_utf8_next_char(line))
        width += *line == '\t' ? TAB_WIDTH - width % TAB_WIDTH : 1;
    return width;
}

MarkdownLineKind
markdown_next(MarkdownState *markdown, const char *line)
{
    const char *start = markdown_skip_space(line);
    gsize run = strspn(start, *start == '~' ? "~" : "`");

    if (markdown->fence != '\0') {
        if (*start == markdown->fence && run >= markdown->fence_length &&
            *markdown_skip_space(start + run) == '\0')
            markdown->fence = '\0';
        return LINE_CODE;
    }
    if (markdown->in_comment || g_str_has_prefix(start, "<!--")) {
        markdown->in_comment = strstr(start, "-->") == NULL;
        return LINE_COMMENT;
    }
    if (run >= 3 && strchr(start + run, *start) == NULL) {
        *markdown = (MarkdownState){ .fence = *start, .fence_length = run };
        return LINE_CODE;
    }
    return *start == '\0' ? LINE_BLANK : LINE_TEXT;
}

guint
markdown_heading_level(const char *line)
{
    const char *start = markdown_skip_space(line);
    gsize level = strspn(start, "#");

    return level <= DEEPEST_HEADING && markdown_skip_space(start + level) != start + level ? level
                                                                                           : 0;
}

char *
markdown_plain(const char *line)
{
    const char *start = markdown_skip_space(line);

    return g_strchomp(g_strdup(markdown_skip_space(start + markdown_heading_level(line))));
}

const char *
markdown_after_bullet(const char *line)
{
    const char *start = markdown_skip_space(line);
    gunichar first = g_utf8_get_char(start);
    const char *end = start + strspn(start, "0123456789");

    if (end > start && (*end == '.' || *end == ')'))
        end++;
    /* Word processors make a bullet or a long dash of a hyphen. */
    else if (first == '-' || first == '*' || first == '+' || first == 0x2022 || first == 0x2013 ||
             first == 0x2014)
        end = g_utf8_next_char(start);
    else
        return NULL;

    const char *rest = markdown_skip_space(end);

    return rest > end || *rest == '[' ? rest : NULL;
}

const char *
markdown_after_checkbox(const char *line, gboolean *out_open)
{
    const char *box = markdown_after_bullet(line), *bare = markdown_skip_space(line);

    if (box == NULL &&
        (g_str_has_prefix(bare, "[ ] ") || g_ascii_strncasecmp(bare, "[x] ", 4) == 0))
        box = bare;
    if (box == NULL || *box != '[')
        return NULL;

    const char *mark = markdown_skip_space(box + 1);
    gunichar c = g_utf8_get_char(mark);
    gboolean closed = c == 'x' || c == 'X' || c == '-' || c == '~' || c == 0x2713 || c == 0x2714;
    const char *end = closed || c == '/' ? markdown_skip_space(g_utf8_next_char(mark)) : mark;

    if (end[0] != ']' || end[1] == '(' || end[1] == ':') /* A link. */
        return NULL;
    *out_open = !closed;
    return markdown_skip_space(end + 1);
}
