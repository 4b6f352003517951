/* The pieces of a decrypted file that would give it away if they were quoted. Pure. */
#pragma once

#include <glib.h>

/*
 * Adds to `secrets`, which frees its strings, each line and each value of a setting in it. Those
 * too short to tell from ordinary text are left out.
 */
void secrets_add(GPtrArray *secrets, GBytes *plain);

/* A copy of the bytes with stars for each secret, and for the start of one that "…" cut off. */
GString *secrets_mask(const GPtrArray *secrets, const char *bytes, gsize size);
