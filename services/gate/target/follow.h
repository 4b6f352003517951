/* Keeps delivered work on top of the user's target, so that later tasks build on both. */
#pragma once

#include "target/held.h"

/* Moves the lines of `diff` and `branch` as the target moves. It adds to `synced->notices`. */
gboolean follow_target(const Held *held, const char *from, const char *to, Synced *synced,
                       GError **error);

/* Remembers the branch of the user's repository on which the `branch` line was last published. */
gboolean follow_note_branch(const Held *held, const char *branch, const char *tip, GError **error);

/* That branch, or NULL. */
char *follow_noted_branch(const Held *held);

/* Gives up the `branch` line if the user has deleted that branch. */
gboolean follow_branch(const Held *held, Synced *synced, GError **error);
