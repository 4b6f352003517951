/*
 * Task ids. One is a single word of letters, digits and a little punctuation, so it is safe on a
 * terminal and in a commit trailer; and it is composed (NFC), so an accent is one id however typed.
 */
#pragma once

#include <glib.h>

#define ID_LONGEST 100

/* `name` with a dash for each run of what an id cannot hold. Empty if nothing is left. */
char *id_from_name(const char *name);

/* A sentence's first words in lower case; with a digest of it, if those leave anything out. */
char *id_from_words(const char *sentence);

/* `id` with a short digest of `text`. */
char *id_with_digest(const char *id, const char *text);
