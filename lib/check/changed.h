/* The files that a check is pointed at, and the sabotage that it must notice. */
#pragma once

#include "check/result.h"
#include "slot/slot.h"

/* The text of NIGHTSHIFT_CHANGED. */
char *changed_list(Slot *slot, const CheckRequest *request, GError **error);

/* Applies the canary, or spoils the source files. A sabotage that fails is no error. */
gboolean changed_apply_canary(Slot *slot, const CheckConfig *check, SandboxWatch watch,
                              SandboxResult *out_result, GError **error);
