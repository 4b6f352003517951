/* Keeps delivered work on top of the user's target, so that later tasks build on both. */
#pragma once

#include "sync/locked_mirror.h"

/* Updates the base branch of `mode` after the target has moved. It adds to `synced->notices`. */
gboolean deliveries_follow_target(const LockedMirror *locked, Mode mode, const char *from,
                                  const char *to, Synced *synced, GError **error);

/* Records the branch of the user's repository that `branch` mode last published to. */
gboolean deliveries_set_branch(const LockedMirror *locked, const char *branch, const char *tip,
                               GError **error);

/* That branch, or NULL. */
char *deliveries_branch(const LockedMirror *locked);

/* Removes the base branch of `branch` mode if the user has deleted that branch. */
gboolean deliveries_drop_if_deleted(const LockedMirror *locked, Synced *synced, GError **error);
