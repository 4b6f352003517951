/* The last guard against a file that lands without having been through the user's filter. */
#pragma once

#include "git/conversion.h"
#include "git/mirror.h"

/*
 * Adds to `unfiltered` the paths among `changes` (of MirrorChange) that need a filter in the merged
 * `tree`, other than the one that `attempt` was saved with. That happens if the target's attributes
 * or the user's settings changed during the run, or if the runner did not have those settings.
 */
gboolean filters_find_missed(Mirror *mirror, const Conversion *conversion, const Attempt *attempt,
                             const char *tree, const GPtrArray *changes, GPtrArray *unfiltered,
                             GError **error);
