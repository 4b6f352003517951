/* Folders and locks. */
#pragma once

#include <glib.h>

/* A descriptor that is closed on leaving scope: g_auto(Fd) lock = files_lock(...). */
typedef int Fd;
void files_close(Fd fd);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Fd, files_close, -1)

/* With its parents, for the owner only. */
gboolean files_make_folder(const char *path, GError **error);

/* Removes a file or a whole tree, read-only folders included. It follows no link. */
gboolean files_remove(const char *path, GError **error);

/* Takes flock(2) `operation` on `path`. Returns -1 on failure, with ERROR_CONFLICT if it is held.
 */
Fd files_lock(const char *path, int operation, GError **error);
