/*
 * What `setup` depends on, learnt by watching which tracked files it opens. So `npm ci` runs again
 * when the lockfile changes, and `make generate` when its sources do, with no list of tools.
 */
#pragma once

#include "slot.pb-c.h"
#include "slot/repo/index.h"

typedef struct SetupInputs SetupInputs;

/* `index` must outlive it. */
SetupInputs *setup_inputs_watch(const char *tree, const SlotIndex *index);
void setup_inputs_free(SetupInputs *inputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SetupInputs, setup_inputs_free)

/* Fills in `files_read` and `folders_used`; or, if it cannot tell, `read_everything`. */
void setup_inputs_finish(SetupInputs *inputs, SetupRecord *record);

/* Pure: whether setup might have left something else, given these changes (of PathChange). */
gboolean setup_inputs_changed(const SetupRecord *record, const GPtrArray *changes);
