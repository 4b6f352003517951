/* As much of Markdown's line structure as briefs need. Pure. */
#pragma once

#include <glib.h>

/* Where a reader is, between lines. It starts zeroed. */
typedef struct {
    char fence;
    gsize fence_length;
    gboolean in_comment;
} MarkdownState;

typedef enum { LINE_TEXT, LINE_BLANK, LINE_CODE, LINE_COMMENT } MarkdownLineKind;

/* Call it for each line in turn. */
MarkdownLineKind markdown_next(MarkdownState *markdown, const char *line);

/* From 1 to 6 for a heading, and else 0. */
guint markdown_heading_level(const char *line);

/* A line's words, without the marks of a heading. */
char *markdown_plain(const char *line);

/* In columns. */
guint markdown_indent(const char *line);

/* Lends what follows spaces, tabs and no-break spaces. */
const char *markdown_skip_space(const char *text);

/* Lends what follows a list's bullet or number; NULL if the line has none. */
const char *markdown_after_bullet(const char *line);

/* Lends what follows a checkbox; NULL if the line has none. */
const char *markdown_after_checkbox(const char *line, gboolean *out_open);
