/* Publishing in the user's own repository. */
#pragma once

#include "sync/locked_mirror.h"

/* Moves the target from the intent's old tip to its new one, or says in `published` why not. */
gboolean fast_forward_target(const LockedMirror *locked, const Intent *intent, Published *published,
                             GError **error);

/*
 * Moves or creates nightshift/DATE. If the user has committed to it or checked it out, uses
 * nightshift/DATE-2, and so on.
 */
gboolean fast_forward_branch(const LockedMirror *locked, const Intent *intent, Published *published,
                             GError **error);
