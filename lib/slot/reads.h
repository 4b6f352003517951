/*
 * What `setup` depends on, learnt by watching which tracked files it opens. So `npm ci` runs again
 * when the lockfile changes, and `make generate` when its sources do, with no list of tools.
 */
#pragma once

#include "slot.pb-c.h"
#include "slot/index.h"

typedef struct Reads Reads;

/* `index` must outlive it. */
Reads *reads_watch(const char *tree, const Index *index);
void reads_free(Reads *reads);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reads, reads_free)

/* Fills in `files_read` and `folders_used`; or, if it cannot tell, `read_everything`. */
void reads_finish(Reads *reads, SetupRecord *record);

/* Pure: whether setup might have left something else, given these changes (of Change). */
gboolean reads_are_affected(const SetupRecord *record, const GPtrArray *changes);
