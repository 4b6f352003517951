/* Runs one check on a clean copy of one commit. */
#pragma once

#include "check_job.pb-c.h"
#include "logs/logs.h"
#include "process/job.h"

/* CheckOrder → CheckResult. An error is ours or the machine's, and says nothing of the commit. */
extern const JobKind check_job;

/* The same from within another job, whose progress must be a CheckProgress too. */
CheckResult *check_job_run(const CheckOrder *order, GError **error);

/* `run`, with what `result` says about it filled in. It borrows from both. */
GateRun check_job_event(GateRun run, const CheckResult *result);

/* The result of a check that could not be started. */
CheckResult *check_job_not_run(const char *check, const char *summary, const char *output);

/* Where a check's output goes: its task's log, or without one, the log of checks. */
LogWriter *check_open_log(const char *task, const char *check, const char *object,
                          const char *purpose);
