/* The contents of Git LFS files that lanes added, which lie in the mirror beside their pointers. */
#pragma once

#include <glib.h>

/*
 * The ids of those that the commits from `known` to `tip` point to. Unless `checkout` is NULL, they
 * are copied to that repository. It blocks, but runs nothing for a mirror that has no such file.
 */
GStrv lfs_share(const char *mirror, const char *known, const char *tip, const char *checkout,
                GError **error);
