/*
 * What the target made, kept for later runs: a HOME with its packages, the results of `setup`, and
 * build caches. Slots get copies, so nothing that a lane or a candidate does can reach it.
 */
#pragma once

#include "slot/copy.h"
#include "slot/private.h"

/* Lends the folder. */
const char *kept_folder(Slot *slot);

/* Returns a lock, or -1. What a writer left half done is discarded first. */
Fd kept_lock_to_read(Slot *slot, GError **error);

/* Unless kept_finish() follows, everything is discarded. */
Fd kept_lock_to_write(Slot *slot, GError **error);
gboolean kept_finish(Slot *slot, GError **error);

gboolean kept_copy_home(Slot *slot, Copy copy, GError **error);

/* The same `paths`, between the tree and `folder`/tree. */
gboolean kept_copy_paths(Slot *slot, Copy copy, const char *folder, char *const *paths, gsize count,
                         GError **error);
