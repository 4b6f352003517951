/* Paths in folders that a lane has written to, where any component may be a link to elsewhere. */
#pragma once

#include "base/files.h"

/* What follows `folder` in `path`: "" if they are the same, NULL if `path` is not beneath it. */
const char *safepath_within(const char *folder, const char *path);

/* Lends the last component. */
const char *safepath_basename(const char *path);

/* The canonical path, or NULL if there is no such file. */
char *safepath_resolve(const char *path);

/* Opens a folder in `parent`, unless it is a link. */
Fd safepath_open_folder(int parent, const char *name);

/* Opens the parent folder of `root`/`relative`, following no link and no "..". Sets errno. */
Fd safepath_open_parent(const char *root, const char *relative, gboolean create);

/* Replaces the file, for its owner only. */
gboolean safepath_write(const char *root, const char *relative, const char *text, GError **error);

/*
 * Removes `relative`, but for the paths `spared` (from `root`; NULL-terminated) and the folders
 * that lead to them. Those may be anything, so the caller goes on to write each.
 */
gboolean safepath_clear(const char *root, const char *relative, const char *const *spared,
                        GError **error);

/* As files_remove(), for an entry of an open folder. */
gboolean safepath_remove(int parent, const char *name, GError **error);

/* The names in an open folder, or NULL. */
GPtrArray *safepath_list(int folder, GError **error);
