/* What is about to be repaired is first copied to `damaged/` in the state folder, with a note. */
#pragma once

#include <glib.h>

/* Returns the path of the copy. With `by_links`, the repair must not write into any file. */
char *aside_copy(const char *folder, gboolean by_links, GError **error);

/* Tells the user what was repaired and lost, and keeps those words beside the copy. */
void aside_tell(const char *copy, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The words of the repairs whose copies are still there. */
GPtrArray *aside_notes(void);
