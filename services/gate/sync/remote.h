/*
 * The remote's side of the target, with the user's own settings and credentials. A remote that is
 * out of reach gives ERROR_UNAVAILABLE, and one that says no gives ERROR_INVALID with its own
 * words.
 */
#pragma once

#include "sync/locked_mirror.h"

/* The target's tip there. */
char *remote_tip(const LockedMirror *locked, GError **error);

/* The same, which is then in the mirror. */
char *remote_fetch(const LockedMirror *locked, GError **error);

/* Moves the target to `tip` if it is still at `old_tip`. Only a fetch tells whether it was. */
gboolean remote_push(const LockedMirror *locked, const char *old_tip, const char *tip,
                     GError **error);

/* Puts `commit` on the target's staging branch, whatever is there. */
gboolean remote_stage(const LockedMirror *locked, const char *commit, GError **error);
