/*
 * The files with which we hold off the user's git. None is ever removed unless it is ours: those
 * that we make carry a text that says so, and git's lock on a branch carries the commit that we
 * write.
 */
#pragma once

#include "checkout/journal.h"

/* Takes index.lock in `git_dir`. ERROR_CONFLICT if someone has it. */
gboolean git_locks_take_index(const WriteJournal *journal, const char *git_dir, GError **error);

/* FALSE once the user has removed it, as git advises them to. */
gboolean git_locks_own_index(const char *git_dir);

/* In every worktree. */
void git_locks_release_index(const WriteJournal *journal);

/* `stem` is the path of a pack that is yet to come, without its ending. */
gboolean git_locks_keep_pack(const WriteJournal *journal, const char *stem, GError **error);
void git_locks_release_packs(const WriteJournal *journal);

/* Call it just before git is to move `ref`. `git_dir` is where it is checked out, or NULL. */
gboolean git_locks_expect_ref(const WriteJournal *journal, const char *ref, const char *tip,
                              const char *git_dir, GError **error);
gboolean git_locks_expects_ref(const WriteJournal *journal);

/* Removes the locks of that git, if it was killed. */
void git_locks_release_ref(const WriteJournal *journal);
