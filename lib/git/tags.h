/* Tags in our own bare repositories, which `git describe` and the like need in a working copy. */
#pragma once

#include <glib.h>

/*
 * Makes its tags those of `url`. It fails if git is killed or has no room. Any other failure is
 * only logged: most projects can do without.
 */
gboolean tags_follow(const char *repository, const char *url, GError **error);

/* What tags_follow() brought, as the text of a packed-refs file. It starts no process. */
char *tags_packed(const char *repository);
