/*
 * The patterns of `protect` and `scope`, from the root of the repository. `*`, `?` and `[a-z]` stay
 * within one name, and a name that is two stars stands for any number of names. A pattern that
 * matches a folder matches all that is in it. Pure.
 */
#pragma once

#include <glib.h>

gboolean glob_matches(const char *pattern, const char *path);
gboolean glob_any_matches(char *const *patterns, gsize count, const char *path);
