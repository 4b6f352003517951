/* The job that does one run: it prepares a slot, calls the agent, and saves what it left. */
#pragma once

#include "process/job.h"

extern const JobKind lane_job;
