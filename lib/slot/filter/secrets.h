/* Text that must not be quoted: the pieces of a decrypted file, keys and passwords. Pure. */
#pragma once

#include <glib.h>

/*
 * Adds to `secrets`, which frees its strings, each line and each value of a setting in it. Those
 * too short to tell from ordinary text are left out.
 */
void secrets_add(GPtrArray *secrets, GBytes *plain);

/* A copy of the bytes with stars for each secret, and for the start of one that "…" cut off. */
GString *secrets_mask(const GPtrArray *secrets, const char *bytes, gsize size);

/*
 * The same for a value from the environment or a login: the value itself if it is long enough to be
 * a secret, also as JSON would write it, and the password in it if it is a URL.
 */
void secrets_add_value(GPtrArray *secrets, const char *value);

/*
 * Masks output that comes in pieces. It gives what can be passed on now, and keeps in `pending` an
 * end that could be the start of a secret. An empty piece ends the output, and gives the rest.
 */
GString *secrets_mask_piece(const GPtrArray *secrets, GString *pending, const char *bytes,
                            gsize size);

/* A copy of its longest line, by which a tool that reads lines can find it. */
char *secrets_longest_line(const char *secret);

/* Whether the bytes have that line. It finds a secret that was indented, or is part of a patch. */
gboolean secrets_is_in(const char *secret, const char *bytes, gsize size);
gboolean secrets_any_is_in(const GPtrArray *secrets, const char *bytes, gsize size);
