/* The sabotage that a check must notice. */
#pragma once

#include "check/result.h"
#include "slot/slot.h"

/* Applies the check's canary, or spoils the code. A sabotage that fails is no error. */
gboolean canary_apply(Slot *slot, const CheckConfig *check, SandboxWatch watch,
                      SandboxResult *out_result, GError **error);

/* Lends those of the `tracked` paths that the generic canary spoils. Pure. */
GPtrArray *canary_choose_files(const CheckConfig *check, const GPtrArray *tracked);

/* Adds a failing test beside the project's own, in each language that we can write one in. */
gboolean canary_plant_tests(Slot *slot, gboolean *out_planted, GError **error);

/* Removes those tests again, and tells whether a runner started one. */
gboolean canary_remove_tests(Slot *slot, gboolean *out_started, GError **error);
