/*
 * The hosts that a slot's commands reach, or are refused.
 *
 * The target's setup and each of its checks may reach any host once, the first time that they run
 * on this machine, and those hosts are allowed from then on. Later the target holds agents' work,
 * so nothing more is learned until the user asks for it.
 */
#pragma once

#include "hosts.pb-c.h"
#include "repo_state.pb-c.h"
#include "slot/slot.h"

/* slot_run(), or one of the two that follow. */
typedef gboolean (*SlotRunner)(Slot *slot, const SandboxSpec *spec, SandboxResult *result,
                               GError **error);

/* slot_run() for the setup, or for a whole check. On the target, this may be its turn to learn. */
gboolean slot_run_learning(Slot *slot, const SandboxSpec *spec, SandboxResult *out_result,
                           GError **error);

/*
 * After `spec` has failed on the target: finds out whether it wanted a server on the machine's own
 * loopback, by running it again with a decoy at each such port. Those count as refused.
 * `failed` is only read.
 */
gboolean slot_find_wanted_ports(Slot *slot, const SandboxSpec *spec, SandboxResult *failed,
                                GError **error);

/* What has been refused and learned since the last call; NULL if nothing. */
HostVisits *slot_take_visits(Slot *slot);

/* Why a command may have failed, and the line of config that would help; NULL without a refusal. */
char *visits_advice(const HostVisits *visits);

/* Copy the hosts that this machine knows for a repository to its record, and back on another. */
void hosts_export(RepoState *state);
void hosts_import(const RepoState *state);
