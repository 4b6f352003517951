/* From what a check's command left behind to a result. Pure. */
#pragma once

#include "check/result.h"

#define JUDGE_LARGEST_REPORT (256 * 1024 * 1024)

typedef struct {
    const char *root; /* where the command saw the tree */
    gboolean partial;
    int status;
    gboolean timed_out;
    const char *output; /* its end will do */
    const char *report;
    gsize report_size;
    const char *report_fault; /* why there is no `report`, or NULL */
} CheckOutput;

CheckResult *check_judge(const CheckConfig *check, const CheckOutput *run);

/* What `rerun` gets as "$@": the names, or a preset's filters for them. */
GStrv check_rerun_arguments(const CheckConfig *check, char *const *names, gsize count);
