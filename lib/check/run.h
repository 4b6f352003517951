/* Runs one check. It blocks: in a service, use it from a job. */
#pragma once

#include "check/result.h"
#include "slot/slot.h"

/*
 * `slot` has the tree to test, set up; it is left as the check leaves it. All output goes to
 * `watcher`, which may be NULL. Whatever the check does is a result: NULL means that we or the
 * machine failed (the sandbox, the disk), and says nothing about the tree.
 */
CheckResult *check_run(Slot *slot, const CheckRequest *request, const SandboxWatch *watcher,
                       GError **error);

/*
 * Moves the slot's refused and learned hosts to the result. A red one's summary tells of a refusal.
 */
void check_add_visits(CheckResult *result, Slot *slot);
