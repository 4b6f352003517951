/* What the dashboard reads from git. Each takes a WebRequest, and gives a WebAnswer. */
#pragma once

#include "process/job.h"
#include "web.pb-c.h"

extern const JobKind night_job;  /* the night so far, in short, as JSON */
extern const JobKind report_job; /* the whole report, as HTML */
extern const JobKind diff_job;   /* the task's latest attempt, as a patch */
extern const JobKind
    standing_job; /* in words, whether git backs a task that the store calls done */
