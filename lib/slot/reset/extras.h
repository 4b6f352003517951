/* What a working copy needs beside its commit's own files: `copy`, submodules and LFS files. */
#pragma once

#include "slot/private.h"

/* The paths in the user's checkout that `copy` names. */
GPtrArray *extras_list_copies(Slot *slot);

/* Takes the tracked files out of those, so that the user's uncommitted edits stay theirs. */
GPtrArray *extras_untracked_copies(Slot *slot, const SlotIndex *index);

gboolean extras_copy(Slot *slot, const GPtrArray *paths, gint64 clean_at, GError **error);

/* Fails if work in this slot would need what a runner on another machine does not have. */
gboolean extras_check_runner(Slot *slot, const char *commit, GError **error);

/* lfs.c: whether the commit's top .gitattributes sends any file to LFS. */
gboolean extras_use_lfs(Slot *slot, const char *commit, gboolean *out_uses, GError **error);

/* lfs.c: before a checkout, brings LFS files to where it will look for them. */
gboolean extras_gather_lfs(Slot *slot, const SlotStart *start, GError **error);

/* modules.c: after one, fills each submodule's folder with its files. */
gboolean extras_fill_modules(Slot *slot, const SlotStart *start, gint64 clean_at, GError **error);
