/* The hosts at which an agent's CLI may look for its model, read from what the CLI is given. */
#pragma once

#include "hosts.pb-c.h"
#include "sandbox/sandbox.h"

/* Rules for SandboxNetwork. `spec` is the one that starts the preset's CLI. */
GStrv model_hosts_find(const AgentConfig *agent, const SandboxSpec *spec);

/* Returns `visits`, which may be NULL, without the refusals that a CLI's own statistics cause. */
HostVisits *model_hosts_drop_optional(HostVisits *visits);
