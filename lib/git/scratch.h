/*
 * A throwaway bare repository that borrows another's objects. In it, git can say which filter a
 * path has in any commit, and can run a filter, without a working tree that an agent has written.
 */
#pragma once

#include "git/conversion.h"
#include "process/process.h"

typedef struct ScratchRepo ScratchRepo;

/* Makes it inside `parent`. `objects` are object folders. `conversion` must outlive it. */
ScratchRepo *scratch_new(const char *parent, const char *const *objects,
                         const Conversion *conversion, GError **error);
void scratch_free(ScratchRepo *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScratchRepo, scratch_free)

/* Path -> driver, for those of `paths` to which the attributes of `tree` give a needed one. */
GHashTable *scratch_find_filters(ScratchRepo *scratch, const char *tree, const GPtrArray *paths,
                                 GError **error);

/*
 * These run the user's driver as their own git would: unconfined, in their checkout. So its keys
 * stay out of every sandbox, and a script that it names is their copy and not an agent's. It gets
 * only the bytes and the path. ERROR_INVALID: it failed, or is not set up.
 */
GBytes *scratch_clean(ScratchRepo *scratch, const char *driver, const char *path, GBytes *working,
                      GError **error);
GBytes *scratch_smudge(ScratchRepo *scratch, const char *driver, const char *path, GBytes *stored,
                       GError **error);

/* The set of those `strings` (none has a newline) that some file of `tree` contains. */
GHashTable *scratch_find_strings(ScratchRepo *scratch, const char *tree, const GPtrArray *strings,
                                 GError **error);

/* The set of the files of `tree` that contain one of `strings`. */
GHashTable *scratch_find_files(ScratchRepo *scratch, const char *tree, const GPtrArray *strings,
                               GError **error);
