/*
 * Every write to the user's repository goes through here, and is all or nothing.
 *
 *   1. A writer process opens the journal (journal.h), and first settles what a dead one left.
 *   2. Objects arrive in a pack that `git gc` may not touch, and the index is locked.
 *   3. Git writes the new files and index into the journal (stage.h). That is the slow part, and
 * the user sees none of it. If the process that asked for the write dies, the writer gives up.
 *   4. The plan is saved, and carried out by renames (commit.h). From here the writer ignores
 *      signals and outlives whoever asked. If the user edits a file or their git gets in first, it
 *      undoes everything.
 *
 * If the writer itself is killed, or the power fails, the next one to come by takes up step 4.
 * All of this blocks: in a service, use it from a job.
 */
#pragma once

#include "checkout/checkout.h"
#include "checkout/journal.h"

/* Runs in the writer's process: only `result` and `error` come back from there. */
typedef gboolean (*WriteFunc)(const WriteJournal *journal, gconstpointer data, WriteResult *result,
                              GError **error);

/* Runs `func` as the one writer of the repository whose shared git directory is `common`. */
WriteResult *write_run(const char *common, WriteFunc func, gconstpointer data, GError **error);

/* For a WriteFunc. `what` names the write for the user. */

/* Takes the target, its index and its worktree from `checkout->tip` to `tip`. */
gboolean write_fast_forward(const WriteJournal *journal, const Checkout *checkout, const char *tip,
                            const char *what, WriteResult *result, GError **error);

/* Fast-forwards or creates a branch that is not checked out. */
gboolean write_branch(const WriteJournal *journal, const char *folder, const char *ref,
                      const char *tip, WriteResult *result, GError **error);

/* Changes files only. When it is DONE, `result->reason` is git's summary of them. */
gboolean write_patch(const WriteJournal *journal, const char *worktree, const GByteArray *patch,
                     const char *what, WriteResult *result, GError **error);

/*
 * These two cover every repository that was written to from this state folder, and the one of
 * `common`, which may be NULL.
 */

/* Finishes or undoes the writes that were killed. Returns what to tell the user, as sentences. */
GStrv write_recover(const char *common);

gboolean write_is_under_way(void);
