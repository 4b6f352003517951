/* Running `setup`, and keeping its results for as long as they would be the same. */
#pragma once

#include "slot/cache/cache.h"

/* Under the kept lock: the results that are good for `commit`, or NULL. */
SetupRecord *setup_find(Slot *slot, const char *commit);
gboolean setup_restore(Slot *slot, const SetupRecord *results, gint64 clean_at, GError **error);

/* Whether to run it on the target first, since what it leaves there may serve many candidates. */
gboolean setup_should_run_on_target(Slot *slot, const SlotStart *start);

/* On a clean tree. Returns what it left, which is kept if it passed on the target; or NULL. */
SetupRecord *setup_run(Slot *slot, const SlotStart *start, gint64 clean_at,
                       SandboxResult *out_result, GError **error);
