/* Brings the mirror up to date with the user's target. */
#pragma once

#include "sync/locked_mirror.h"

/* With `full_sync`, it also copies tags, and warns of the user's uncommitted work. */
Synced *sync_mirror(const LockedMirror *locked, gboolean full_sync, GError **error);

/* A text that changes when any of the files does. It only calls stat(), so a step may call it. */
char *sync_stamp(char *const *files, gsize count);
