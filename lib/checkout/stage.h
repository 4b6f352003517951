/*
 * Prepares a write out of the user's sight: git writes the new files into the journal's stage, and
 * each becomes part of the plan. Nothing of theirs changes, so this can be given up at any point.
 *
 * Both functions leave `result` at DONE if the plan can be carried out.
 */
#pragma once

#include "checkout/journal.h"

/* The index as it was, and as it is to be, in the journal. */
#define STAGE_OLD_INDEX "index.old"
#define STAGE_NEW_INDEX "index.new"

/* Stages the step from the plan's old tip to its tip. The caller holds the index lock. */
gboolean stage_fast_forward(const WriteJournal *journal, WritePlan *plan, WriteResult *result,
                            GError **error);

/* Stages what `patch` makes of the user's files as they are. */
gboolean stage_patch(const WriteJournal *journal, WritePlan *plan, const GByteArray *patch,
                     WriteResult *result, GError **error);
