/* Brings the mirror up to date with the user's target. */
#pragma once

#include "sync/locked_mirror.h"

/* With `opening`, it also tells of the user's edits that could get in the way. */
Synced *sync_mirror(const LockedMirror *locked, gboolean full_sync, GError **error);

/*
 * Differs once any of the files has changed. It only looks at their inodes, so a step may call it.
 */
char *sync_stamp(char *const *files, gsize count);
