/* Takes the slot's keys out of the files that a run changed. Private to lib/slot. */
#pragma once

#include "slot/private.h"

/*
 * Masks the keys in the files at `paths`. Each path that had one is added to `masked`, or to
 * `unfit` if the key is still there, as in a name or a link. Both borrow from `paths`.
 */
void scrub_files(Slot *slot, const GPtrArray *paths, GPtrArray *masked, GPtrArray *unfit);
