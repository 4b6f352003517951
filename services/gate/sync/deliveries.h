/* Keeps delivered work on top of the user's target, so that later tasks build on both. */
#pragma once

#include "sync/locked_mirror.h"

/* Updates the base branch of `mode`, for a target that may have moved. It adds to the notices. */
gboolean deliveries_follow_target(const LockedMirror *locked, Mode mode, const char *from,
                                  const char *to, Synced *synced, GError **error);

/* Records the branch of the user's repository that `branch` mode last published to. */
gboolean deliveries_set_branch(const LockedMirror *locked, const char *branch, const char *tip,
                               GError **error);

/* That branch, or NULL. */
char *deliveries_branch(const LockedMirror *locked);

/* Takes out of the base of `branch` mode what the user has taken out of that branch, or deleted. */
gboolean deliveries_follow_branch(const LockedMirror *locked, Synced *synced, GError **error);
