/* Turns the search's trees into commits. A chain is a list of tasks merged onto the base. */
#pragma once

#include "state.h"

/*
 * Lends a chain that starts with the tasks `ids`. If there is none yet, it starts the merge and
 * returns NULL; ask again in a later step. `*out_failed` says that the merge came to nothing, in
 * which case the tasks that were in the way have been postponed or refused.
 */
const Chain *chains_get(RepoGate *gate, const GPtrArray *ids, gboolean *out_failed);

void chains_free_one(gpointer data);
