/* What the kinds of write in write.c ask of the process that they run in. */
#pragma once

#include "checkout/write.h"

/* From now on, the death of whoever asked for the write does not stop it. */
void writer_go_on_to_the_end(void);

/* The same, and then saves `plan` and carries it out. */
gboolean writer_commit(const WriteJournal *journal, const WritePlan *plan, WriteResult *result,
                       GError **error);
