/* What an attempt changes, read from the slot's repository. All of this blocks. */
#pragma once

#include "job/bench.h"
#include "job/prompt.h"

/*
 * Fills in what the run's role needs to know of the task's latest attempt, and leaves the whole
 * patch in the exchange folder.
 */
gboolean change_read(const Bench *bench, Change *out_change, GError **error);

void change_clear(Change *change);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Change, change_clear)

/* Names the paths outside the brief's scope; `*out_strays` is NULL if there are none. */
gboolean change_find_strays(const Bench *bench, const Attempt *attempt, char **out_strays,
                            GError **error);
