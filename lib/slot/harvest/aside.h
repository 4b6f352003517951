/* Work that is not in the tree, and the account of what a harvest does not take. */
#pragma once

#include "slot/private.h"

/* Where gather.sh leaves its results, in the tree. */
#define ASIDE_GATHERED ".git/gathered"

/* Runs gather.sh if the agent used git. `*out_gathered` says whether there are results. */
gboolean aside_gather(Slot *slot, gboolean *out_gathered, GError **error);

/* Writes the patterns of what `setup` and `copy` brought, which nobody needs to be told about. */
gboolean aside_write_not_work(Slot *slot, const GPtrArray *paths, GError **error);

/* Moves kept/ to a folder for `ref` in the state folder, and words the slot's two accounts. */
gboolean aside_keep(Slot *slot, const char *ref, GError **error);

/* A run that was cut off writes no notes, so those accounts, or a `failure`, go in a file. */
void aside_write_note(const Slot *slot, const char *ref, const char *failure);
