/*
 * What git says has landed. It needs no store and no mirror, so it works in any clone. Reading
 * takes one run of git, is linear in the history, and blocks: in a service, do it in a job.
 */
#pragma once

#include "landing.pb-c.h"

#include <glib.h>

typedef struct {
    const char *commit, *tree;
    const char *parents[2]; /* NULL where it has fewer */
    gint64 at;
    const char *author, *subject; /* valid UTF-8, but anyone's text */
    gboolean first_parent;        /* on the branch itself, not in something merged into it */

    char *task;              /* the one that it claims, rightly or not; or NULL */
    Receipt *receipt;        /* if this is the very merge that the gate made; or NULL */
    char *flaw;              /* why an audit rejects the claim; or NULL */
    const char *reverted_by; /* a commit; or NULL */

    guint files, insertions, deletions; /* against the first parent, after history_measure() */
} HistoryEntry;

typedef struct History History;

/* All that `revisions` (NULL-terminated, as for git log) reach. The newest counts as the tip. */
History *history_read(const char *folder, const char *const *revisions, GError **error);

/* The user's target as it is now; for `push`, as it was last fetched or pushed. */
History *history_of_target(const RepoConfig *repo, GError **error);

/*
 * Whatever was delivered in `diff` and `branch` mode, which only the mirror knows: the gate's merge
 * commits are its entries with a receipt. It is empty if there is no mirror.
 */
History *history_of_deliveries(const RepoConfig *repo, GError **error);

void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

/* Lends every HistoryEntry, newest first. */
const GPtrArray *history_entries(const History *history);

/* Lends the entry of that commit, or NULL. */
const HistoryEntry *history_entry(const History *history, const char *commit);

/* Lends the newest entry with a receipt for `task`, or NULL. */
const HistoryEntry *history_find(const History *history, const char *task);

/* Counts the changes of entries with a receipt or `first_parent`, from `since_at` on. */
gboolean history_measure(History *history, gint64 since_at, GError **error);

typedef enum {
    STANDING_ABSENT,   /* never there, or since dropped or rebased away */
    STANDING_UNPROVED, /* the commit is there, but is not the gate's merge of this task */
    STANDING_REVERTED,
    STANDING_LANDED,
} HistoryStanding;

/*
 * The one answer to "has it landed?". `commit` is the merge that the store recorded; empty, any
 * merge of the task counts. `out_entry` may be NULL, and gets NULL for STANDING_ABSENT.
 */
HistoryStanding history_standing(const History *history, const char *task, const char *commit,
                                 const HistoryEntry **out_entry);

/* The same for one commit, reading only what came after it on the way to `tip`. */
gboolean history_standing_at(const char *folder, const char *tip, const char *task,
                             const char *commit, HistoryStanding *out_standing, GError **error);

/* "landed", "reverted", "no longer on the target" and so on. */
const char *history_standing_words(HistoryStanding standing);
