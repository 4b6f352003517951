/* What an issue and its tasks call for. Pure. */
#pragma once

#include "forge.pb-c.h"
#include "github.pb-c.h"

#include <glib.h>

typedef enum {
    ACTION_NONE,
    ACTION_TAKE_IN,  /* as a new task */
    ACTION_REREAD,   /* it has changed, and its task has not started */
    ACTION_FOLLOW,   /* comment on whichever of its tasks needs a person */
    ACTION_WITHDRAW, /* cancel whatever is unfinished */
    ACTION_ANSWER,   /* its tasks are done: say so, and close it if git agrees */
} IssueAction;

/* Whether an issue that is missing from the open, labelled list may still need an action. */
gboolean action_is_possible(const TrackedIssue *tracked);

/* For an issue that was never taken in, `tracked` has no tasks. */
IssueAction action_for(const TrackedIssue *tracked, const Issue *issue);
