/*
 * Makes the proofs of some changes: it builds each mixed tree that the planner asks for, and runs
 * it.
 */
#pragma once

#include "check_job.pb-c.h"
#include "process/job.h"

/*
 * Takes a ProofOrder, and reports each run and each item's proof as a CheckProgress. Its result is
 * empty. An error is ours or the machine's, and is about the first item that has no proof yet.
 */
extern const JobKind proof_job;

/*
 * FALSE if the task's stored proof is valid for this landing. The order's items are not read. Pure.
 */
gboolean proof_job_is_needed(const ProofOrder *order, const Task *task, const Link *link);
