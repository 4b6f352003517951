/* Keeps the keys and passwords that commands are given out of their output, and off the target. */
#pragma once

#include "slot/slot.h"

/* Adds the values of `sandbox.env`. Call it once, when the slot is acquired. */
void leaks_add_config(Slot *slot);

/* sandbox_run(), with the slot's keys masked in what it gives to `spec->watch`. */
gboolean leaks_run_masked(Slot *slot, const SandboxPlace *place, const SandboxSpec *spec,
                          SandboxResult *out_result, GError **error);

/* Moves to `slot->keys` those of `slot->new_keys` that the target does not have. */
gboolean leaks_sort_new_keys(Slot *slot, GError **error);

/*
 * Searches the changes and the messages of every commit that `commit` would add to `target`. Lends
 * the name of a variable of `sandbox.env` or of an agent's `env` whose key is there; or NULL.
 */
gboolean leaks_search_branch(const Config *config, const char *repository, const char *target,
                             const char *commit, const char **out_variable, GError **error);
