/* A check's wait for a shared resource, which is no stall. */
#pragma once

#include "check_job.h"

typedef struct {
    char *resource; /* that it waits for, or NULL */
    gint64 until;
} Queueing;

void queueing_note(Queueing *queueing, const CheckWait *wait);

/* From the start of the check to the end of its latest wait; 0 if it has had none. */
gint64 queueing_time(const Queueing *queueing, gint64 started_at);

void queueing_describe(const Queueing *queueing, GPtrArray *doing);
