/* Keeps delivered work on top of the user's target, so that later tasks build on both. */
#pragma once

#include "sync/locked_mirror.h"

/* Moves the lines of `diff` and `branch` as the target moves. It adds to `synced->notices`. */
gboolean deliveries_follow_target(const LockedMirror *locked, const char *from, const char *to,
                                  Synced *synced, GError **error);

/* Remembers the branch of the user's repository on which the `branch` line was last published. */
gboolean deliveries_set_branch(const LockedMirror *locked, const char *branch, const char *tip,
                               GError **error);

/* That branch, or NULL. */
char *deliveries_branch(const LockedMirror *locked);

/* Gives up the `branch` line if the user has deleted that branch. */
gboolean deliveries_drop_if_deleted(const LockedMirror *locked, Synced *synced, GError **error);
