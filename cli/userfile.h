/* Files and paths as the user writes them. */
#pragma once

#include <glib.h>

#define NO_BREAK_SPACE "\xc2\xa0"

/* The whole of a file of at most `most` bytes, NUL-terminated; or ERROR_INVALID. */
char *userfile_read(const char *path, gsize most, gsize *out_size, GError **error);

/*
 * UTF-8 `bytes` with \n for line ends, and without byte order marks, control characters, or the
 * colours of text pasted from a terminal. `name` is for the error.
 */
char *userfile_decode(const char *name, const char *bytes, gsize size, GError **error);

/* Both of the above. */
char *userfile_read_text(const char *path, gsize most, GError **error);

/* `path` made absolute: a leading ~ is the home, and a relative one is below `base`. */
char *userfile_absolute(const char *path, const char *base);

/* As userfile_absolute(), with links resolved; NULL if there is no such file. */
char *userfile_real(const char *path, const char *base);
