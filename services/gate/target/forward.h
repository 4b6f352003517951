/* Publishing in the user's own repository. */
#pragma once

#include "target/held.h"

/* Moves the target from the intent's old tip to its new one, or says in `published` why not. */
gboolean forward_target(const Held *held, const Intent *intent, Published *published,
                        GError **error);

/*
 * Moves or makes nightshift/DATE; or nightshift/DATE-2 and so on, if the user has made it theirs.
 */
gboolean forward_branch(const Held *held, const Intent *intent, Published *published,
                        GError **error);
