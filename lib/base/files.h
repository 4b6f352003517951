/* Files, folders and locks. */
#pragma once

#include <glib.h>

/* A descriptor that is closed on leaving scope: g_auto(Fd) lock = files_lock(...). */
typedef int Fd;
void files_close(Fd fd);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Fd, files_close, -1)

/* All of a small file, or NULL if it cannot be read, for whatever reason. */
char *files_read(const char *path);

/* A file in memory with these bytes, to be read from its start; or -1, with errno. */
Fd files_in_memory(gconstpointer data, gsize size);

/* With its parents, for the owner only. */
gboolean files_make_folder(const char *path, GError **error);

/* Removes a file or a whole tree, read-only folders included. It follows no link. */
gboolean files_remove(const char *path, GError **error);

/* Removes the files of `folder` that were last written more than `age_ms` ago. */
void files_remove_old(const char *folder, gint64 age_ms);

/*
 * Takes flock(2) `operation` on `path`. Returns -1 on failure, with ERROR_CONFLICT if another
 * process has the lock.
 */
Fd files_lock(const char *path, int operation, GError **error);
