/*
 * A wave's branch on the remote. Its name is on disk from before it exists until its pull request
 * does, so a wave that was cut off is taken up again.
 */
#pragma once

#include "git/source.h"

typedef struct {
    char *name;
    gint64 started_at;
    gboolean resumed;
    Upstream *base;
    const char *base_name; /* of the branch that it is to be merged into */
} WaveBranch;

/* The unfinished wave, or the name for a new one. Changes nothing. */
WaveBranch *wave_branch_find(const RepoConfig *repo, GError **error);
void wave_branch_free(WaveBranch *wave);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WaveBranch, wave_branch_free)

/* Starts it at the remote's target, unless it is there already. */
gboolean wave_branch_create(const WaveBranch *wave, GError **error);

/* Removes it if it holds nothing that the remote's target lacks. */
gboolean wave_branch_drop_if_empty(const WaveBranch *wave, gboolean *out_dropped, GError **error);

/* The next wave will be a new one. */
gboolean wave_branch_finish(const WaveBranch *wave, GError **error);
