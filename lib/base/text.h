/* Text that came from users, agents or tools. Whatever is returned is new, and valid UTF-8. */
#pragma once

#include <glib.h>

static inline gboolean
text_is_empty(const char *text)
{
    return text == NULL || *text == '\0';
}

/* Lends `text`, or `fallback` in place of an empty one. */
static inline const char *
text_or(const char *text, const char *fallback)
{
    return text_is_empty(text) ? fallback : text;
}

/* Whether one of the first `count` strings equals `wanted`. */
gboolean text_among(const char *wanted, char *const *list, gsize count);

char *text_join(const char *separator, char *const *list, gsize count);

/* Without escape sequences or control characters, but for newlines and tabs. */
char *text_printable(const char *text);

/* Printable, on one line, and cut with an ellipsis after `most` characters. */
char *text_one_line(const char *text, gsize most);

/* The last `most` bytes or so, printable, from the start of a line, and marked if cut. */
char *text_tail(const char *text, gsize most);

/* An id as one component of a path or of a ref name. Different ids give different names. */
char *text_file_name(const char *id);

/* Lends the one of `choices` (NULL-terminated) that `typed` looks like a slip for, or NULL. */
const char *text_closest(const char *typed, const char *const *choices);
