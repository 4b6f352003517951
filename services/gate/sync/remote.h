/*
 * The target branch on the remote. Git runs with the user's settings and credentials. An
 * unreachable remote gives ERROR_UNAVAILABLE; one that refuses gives ERROR_INVALID, with its
 * message.
 */
#pragma once

#include "sync/locked_mirror.h"

/* The target's tip there. */
char *remote_tip(const LockedMirror *locked, GError **error);

/* The same, and fetches that commit into the mirror. */
char *remote_fetch(const LockedMirror *locked, GError **error);

/* Moves the target to `tip` if it is still at `old_tip`. After a failure, fetch to learn why. */
gboolean remote_push(const LockedMirror *locked, const char *old_tip, const char *tip,
                     GError **error);

/* Puts `commit` on the target's staging branch, whatever is there. */
gboolean remote_stage(const LockedMirror *locked, const char *commit, GError **error);
