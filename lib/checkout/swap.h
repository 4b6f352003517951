/*
 * Exchanges staged files for the user's, and back. It needs no room on the disk and runs no
 * program.
 *
 * Each file of a plan has a slot in the stage, named by its number. A swap trades what is in the
 * slot for what is at the path, in one rename, and either may be nothing. So the user's file is
 * never overwritten, only moved, and is looked at again once nobody can reach it by name. The slot
 * also tells how far a killed write got: it has the `after` stamp until its swap is done.
 */
#pragma once

#include "checkout/journal.h"

/* Empty unless `path` is a file or a link that can be reached from `root` without following one. */
char *swap_stamp(const char *root, const char *path);

/* Adds to `found` the user's files that are where `plan` creates a file or a folder. */
void swap_find_obstacles(const WritePlan *plan, GPtrArray *found);

/* Moves the plan's files from `tree` to their slots, stamps them, and syncs them to disk. */
gboolean swap_fill_slots(const WriteJournal *journal, WritePlan *plan, const char *tree,
                         GError **error);

/* Does the swaps that are left. It stops at a file that was edited, and adds that to `edited`. */
gboolean swap_forward(const WriteJournal *journal, const WritePlan *plan, GPtrArray *edited,
                      GError **error);

/* Adds the files that were edited as they were swapped out, or that are still open for writing. */
void swap_find_late_edits(const WriteJournal *journal, const WritePlan *plan, GPtrArray *edited);

/* Undoes the swaps, except at the paths in the set `leave` and those edited since: see `left`. */
gboolean swap_back(const WriteJournal *journal, const WritePlan *plan, GHashTable *leave,
                   GPtrArray *left, GError **error);

/* Once the swaps are final, in either direction: makes and removes folders that have no file. */
void swap_tidy_folders(const WritePlan *plan, gboolean went_forward);

/*
 * Moves any edit that is still in a slot to a new file beside its path, and adds that to `saved`.
 */
gboolean swap_rescue(const WriteJournal *journal, const WritePlan *plan, GPtrArray *saved,
                     GError **error);
