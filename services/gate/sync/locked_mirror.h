/*
 * The mirror, held for writing. Every job that moves one of its refs or writes to the user's
 * repository holds it, so the last job of a gate that was given up on never overlaps its
 * successor's.
 */
#pragma once

#include "base/files.h"
#include "git/mirror.h"
#include "landing.pb-c.h"
#include "process/job.h"

/* Followed by its new tip. An intent can be published only while this ref exists. */
#define INTENT_REFS "refs/intents/"

typedef struct {
    Mirror *mirror;
    const RepoConfig *repo;
    Fd lock;
} LockedMirror;

/* Makes the mirror if there is none, and waits for its turn. `repo` must outlive the result. */
LockedMirror *locked_mirror_open(const RepoConfig *repo, GError **error);
void locked_mirror_close(LockedMirror *locked);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LockedMirror, locked_mirror_close)

/* A line's tip. One without delivered work is the target's. NULL before the first sync. */
char *locked_mirror_tip(const LockedMirror *locked, Mode mode);

/* Brings `commit` and its history from the user's repository. */
gboolean locked_mirror_fetch(const LockedMirror *locked, const char *commit, GError **error);

/* Gives the user's repository what `tip` has beyond `known`, and no ref. */
gboolean locked_mirror_send(const LockedMirror *locked, const char *known, const char *tip,
                            GError **error);

/* Puts those same objects safely on disk in the mirror, for work that is nowhere else. */
gboolean locked_mirror_pack(const LockedMirror *locked, const char *known, const char *tip,
                            GError **error);

static inline const char *
intent_tip(const Intent *intent)
{
    return intent->links[intent->n_links - 1]->commit;
}

/* The commit that a link stands on. */
static inline char *
intent_before(const Intent *intent, gsize index)
{
    return index > 0 ? intent->links[index - 1]->commit : intent->old_tip;
}
