/* The job that does one run: it prepares a slot, calls the agent, and saves what it left. */
#pragma once

#include "process/job.h"

extern const JobKind lane_job;

/* Where the work of the run with that lease is kept in the mirror. */
char *lane_attempt_ref(const char *task, const char *token);
