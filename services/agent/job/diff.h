/* What an attempt changes, read from the slot's repository. All of this blocks. */
#pragma once

#include "job/context.h"
#include "job/prompt.h"

/*
 * Fills in what the run's role needs to know of the task's latest attempt, and leaves the whole
 * patch in the exchange folder.
 */
gboolean diff_read(const LaneContext *lane, AttemptDiff *diff, GError **error);

void diff_clear(AttemptDiff *diff);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AttemptDiff, diff_clear)

/* Names the paths outside the brief's scope; `*out_strays` is NULL if there are none. */
gboolean diff_find_out_of_scope(const LaneContext *lane, const Attempt *attempt, char **out_message,
                                GError **error);
