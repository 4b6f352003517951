/* What the user's git ignores besides the repository's own .gitignore files. */
#pragma once

#include <glib.h>

/* Records in our bare `repository` which files have those patterns for `checkout`. */
gboolean ignores_record(const char *repository, const char *checkout, GError **error);

/* Appends what those files say now, the strongest last. It starts no process. */
void ignores_append(GString *patterns, const char *repository);
