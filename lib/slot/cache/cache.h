/*
 * What the target made, kept for later runs: a HOME with its packages, the results of `setup`, and
 * build caches. Slots get copies, so nothing that a lane or a candidate does can reach it.
 */
#pragma once

#include "slot/files/copy.h"
#include "slot/private.h"

/* Lends the folder. */
const char *cache_folder(Slot *slot);

/* Returns a lock, or -1. What a writer left half done is discarded first. */
Fd cache_lock_to_read(Slot *slot, GError **error);

/* Unless cache_finish_write() follows, everything is discarded. */
Fd cache_lock_to_write(Slot *slot, GError **error);
gboolean cache_finish_write(Slot *slot, GError **error);

gboolean cache_copy_home(Slot *slot, CopyOptions copy, GError **error);

/* The same `paths`, between the tree and `folder`/tree. */
gboolean cache_copy_paths(Slot *slot, CopyOptions copy, const char *folder, char *const *paths,
                          gsize count, GError **error);
