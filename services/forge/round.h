/*
 * The job that talks to GitHub: RoundRequest in, Round out. All that it writes is safe to repeat.
 */
#pragma once

#include "forge.pb-c.h"
#include "process/job.h"

extern const JobKind round_job;
