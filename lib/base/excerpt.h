/* The part of a failed command's output that says what went wrong. Pure. */
#pragma once

#include <glib.h>

/*
 * About `most` bytes, printable: from just before the first line that states an error, or the end
 * if none does. A cut is marked.
 */
char *excerpt_at_error(const char *output, gsize most);

/* As text_tail(), with the first error before it if the tail alone would lose that. */
char *excerpt_with_tail(const char *output, gsize most);
