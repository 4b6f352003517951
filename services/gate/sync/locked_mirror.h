/*
 * The mirror, locked for writing. Every job that moves one of its refs or writes to the user's
 * repository takes this lock, so a leftover job of a replaced gate never overlaps a job of the new
 * one.
 */
#pragma once

#include "base/files.h"
#include "checkout/write.h"
#include "git/mirror.h"
#include "landing.pb-c.h"
#include "process/job.h"

/* Followed by the intent's new tip. An intent can be published only while this ref exists. */
#define INTENT_REFS "refs/intents/"

typedef struct {
    Mirror *mirror;
    const RepoConfig *repo;
    Fd lock;
} LockedMirror;

/* Creates the mirror if need be, and waits for the lock. `repo` must outlive the result. */
LockedMirror *locked_mirror_open(const RepoConfig *repo, GError **error);
void locked_mirror_close(LockedMirror *locked);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LockedMirror, locked_mirror_close)

/*
 * The tip of a base branch; the target's if it has no delivered work. NULL before the first sync.
 */
char *locked_mirror_tip(const LockedMirror *locked, Mode mode);

/* Brings `commit` and its history from the user's repository. */
gboolean locked_mirror_fetch(const LockedMirror *locked, const char *commit, GError **error);

/* As write_run(), in the user's repository. The writer shares our lock, and may outlive us. */
WriteResult *locked_mirror_write(const LockedMirror *locked, WriteFunc func, gconstpointer data,
                                 GError **error);

/* Copies the objects from `known` to `tip` into the user's repository. It writes no ref. */
gboolean locked_mirror_send(const LockedMirror *locked, const WriteJournal *journal,
                            const char *known, const char *tip, GError **error);

/* Syncs those objects to disk in the mirror. For delivered work, which has no other copy. */
gboolean locked_mirror_pack(const LockedMirror *locked, const char *known, const char *tip,
                            GError **error);

static inline const char *
intent_tip(const Intent *intent)
{
    return intent->links[intent->n_links - 1]->commit;
}

/* A link's first parent. */
static inline char *
intent_before(const Intent *intent, gsize index)
{
    return index > 0 ? intent->links[index - 1]->commit : intent->old_tip;
}
