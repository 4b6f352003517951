/* The search's trees as commits: each list of tasks is merged onto the tip once. */
#pragma once

#include "keeper.h"

/*
 * Lends a chain that starts with the tasks `ids`. If there is none yet, it has one made, and
 * `*out_failed` later says that this came to nothing; the search has then been told why.
 */
const Chain *chains_get(Keeper *keeper, const GPtrArray *ids, gboolean *out_failed);

void chains_forget(Keeper *keeper, const char *id);
void chains_free_merge(gpointer data);
