/* Merges tasks onto a base, one merge commit each, and turns away those that may not land. */
#pragma once

#include "landing.pb-c.h"
#include "process/job.h"

/*
 * In a job, such as chain_job or one of the search's own. It moves no ref, and the same tasks on
 * the same base give the same trees. Conflicts, empty merges, `scope` and `protect` are judged
 * here.
 */
Chain *chain_build(const ChainRequest *request, GError **error);

/* ChainRequest → Chain. */
extern const JobKind chain_job;
