/* The part of a write that the user can see. It is carried out in full or undone. */
#pragma once

#include "checkout/journal.h"

/*
 * Carries out a saved plan, or what is left of it. `result` stays at DONE, or says why all was
 * undone. Either way the journal can then be discarded, and `*out_is_settled` is set; that can also
 * come with an error, such as a full disk.
 */
gboolean commit_plan(const WriteJournal *journal, const WritePlan *plan, WriteResult *result,
                     gboolean *out_is_settled, GError **error);
