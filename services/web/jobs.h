/* What the dashboard reads from git. Each takes a WebRequest, and gives a WebAnswer. */
#pragma once

#include "process/job.h"
#include "web.pb-c.h"

#define JOBS_FIRST_ROWS 30

extern const JobKind night_job;   /* a night in short, as JSON */
extern const JobKind report_job;  /* its whole report, as HTML */
extern const JobKind diff_job;    /* one attempt's files, as JSON */
extern const JobKind history_job; /* a task's attempts, and whether git backs its landing */
extern const JobKind tips_job;    /* each repository's name → its target's commit, as JSON */
extern const JobKind revert_job;  /* the brief that takes a task out again */
