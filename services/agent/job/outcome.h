/* What a call to an agent means for its task, and what the baton says about it. Pure. */
#pragma once

#include "lane.pb-c.h"

#include <glib.h>

/* What a worker left in its tree. */
typedef struct {
    Attempt *attempt;   /* NULL if it changed nothing */
    char *refusal;      /* why git could not take it; or NULL */
    char *out_of_scope; /* the paths outside the task's scope, in words; or NULL */
    char *left_out;     /* what did not count as work, in words; or NULL */
} SavedWork;

void saved_work_clear(SavedWork *work);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SavedWork, saved_work_clear)

/* `remark`, if not NULL, goes into the baton. */
Input *outcome_of_call(const LaneOrder *order, const Call *call, const SavedWork *work,
                       const char *remark);

Input *outcome_failure(Failure__Cause cause, const char *summary, const char *evidence);

/* An INTERRUPT or an ASK. */
Input *outcome_wait(Input__Kind kind, Wait wait, const char *reason);
