/*
 * Git on a slot's tree: only ever in a sandbox, and from a git folder that no command can write.
 * Commands get a throwaway one, as the tree's .git.
 */
#pragma once

#include "slot/private.h"

/* Fills in three mounts: the repository's objects, its LFS files, and the slot's forms. */
void worktree_mount_objects(Slot *slot, SandboxMount *out_mounts, gboolean lfs_writable);

/* Runs one of our own commands. Fails unless its status is at most `highest_status`. */
gboolean worktree_run(Slot *slot, SandboxSpec spec, int highest_status, int *out_status,
                      GError **error);

/* Lends the index as it was after the last checkout. */
const SlotIndex *worktree_index(Slot *slot, GError **error);

/* Writes the tracked files that differ from the commit's, or are missing. */
gboolean worktree_check_out(Slot *slot, const char *commit, GError **error);

/* Gives the tree a new .git, at the commit just checked out. */
gboolean worktree_write_dot_git(Slot *slot, const SlotStart *start, GError **error);

/* Adds a line to an ignore file that matches just `path`. */
void worktree_append_pattern(GString *patterns, const char *path);

/*
 * Has git ignore tools' litter, the record's `never_harvested`, and what the user's checkout
 * excludes.
 */
gboolean worktree_exclude(Slot *slot, const char *root, const char *git_folder, GError **error);
