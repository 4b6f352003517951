/* The job that talks to GitHub: a PollRequest in, a PollResult out. It is safe to repeat. */
#pragma once

#include "forge.pb-c.h"
#include "process/job.h"

extern const JobKind poll_job;
