/*
 * The paths in an index (version 2) that our own git wrote. libgit2 could read it, but takes
 * longer to start than a whole reset does.
 */
#pragma once

#include <glib.h>

typedef struct {
    char *data;
    GHashTable *files;   /* path -> the low 32 bits of its inode number when it was written */
    GHashTable *folders; /* a set, without the root */
    GHashTable *modules; /* path -> the submodule's commit */
} SlotIndex;

SlotIndex *index_load(const char *path, GError **error);
void index_free(SlotIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlotIndex, index_free)
