/* Merges tasks onto a base, one merge commit each, and rejects those that may not land. */
#pragma once

#include "landing.pb-c.h"
#include "process/job.h"

/* ChainRequest → Chain. It moves no ref. The same tasks on the same base give the same trees. */
extern const JobKind chain_job;
