/* Keeps the keys and passwords that commands are given out of their output. Private to lib/slot. */
#pragma once

#include "slot/private.h"

/* Adds the values of `sandbox.env`. Call it once, when the slot is acquired. */
void leaks_add_config(Slot *slot);

/* sandbox_run(), with the slot's keys masked in what it gives to `spec->watch`. */
gboolean leaks_run_masked(Slot *slot, const SandboxPlace *place, const SandboxSpec *spec,
                          SandboxResult *out_result, GError **error);
