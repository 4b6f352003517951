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

/* Lends the ending of a regular noun, of which there are `count`. */
static inline const char *
text_plural(guint64 count)
{
    return count == 1 ? "" : "s";
}

/* Lends what must follow `text` for its last line to be whole. */
const char *text_line_end(const char *text);

/* Of the UTF-8 byte order mark that `text` begins with; 0 if it has none. */
gsize text_mark_length(const char *text);

/* Replaces `*owned` with a copy of `text`; either may be NULL. Returns whether they differed. */
gboolean text_set(char **owned, const char *text);

/* Whether one of the first `count` strings equals `wanted`. */
gboolean text_among(const char *wanted, char *const *list, gsize count);

/* Whether `text` has `name` as a whole, and not as part of a longer word. */
gboolean text_names(const char *text, const char *name);

char *text_join(const char *separator, char *const *list, gsize count);

/* "a, b and 3 more": at most `most` of the strings, each as one line of up to `width`. */
char *text_join_some(const GPtrArray *list, guint most, gsize width);

/* The list, NULL-terminated. Its strings are lent: free only the vector. */
const char **text_vector(char *const *list, gsize count);

/* Adds every line of `text` to `out`, after `indent` and with a newline. */
void text_append_indented(GString *out, const char *indent, const char *text);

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
