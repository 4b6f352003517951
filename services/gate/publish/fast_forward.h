/* Publishing in the user's own repository. */
#pragma once

#include "sync/locked_mirror.h"

/* Moves the target from the intent's old tip to its new one, or says in `published` why not. */
gboolean fast_forward_target(const LockedMirror *locked, const Intent *intent, Published *published,
                             GError **error);

/*
 * Moves or makes nightshift/DATE; or nightshift/DATE-2 and so on, if the user has made it theirs.
 */
gboolean fast_forward_branch(const LockedMirror *locked, const Intent *intent, Published *published,
                             GError **error);
