/* Users' and agents' Markdown as HTML that is safe to put on the page. Pure. */
#pragma once

#include <glib.h>

typedef enum {
    MARKDOWN_DOCUMENT, /* lines are joined into paragraphs */
    MARKDOWN_MESSAGE,  /* they are kept as written */
} MarkdownKind;

/* It runs nothing and loads nothing: raw HTML is shown as text, and an image as a link. */
char *markdown_to_html(const char *text, MarkdownKind kind);
