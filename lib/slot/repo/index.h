/*
 * The paths in a git index, as hash tables.
 *
 * Load only an index that our own git wrote. The one in a tree's .git belongs to the agent, and is
 * never read. libgit2 cannot read a split index or one without a checksum, so whoever runs git
 * must keep the user's settings for those out.
 */
#pragma once

#include <glib.h>

typedef struct {
    struct git_index *parsed; /* owns the keys of `files` and `modules` */
    GHashTable *files;        /* path -> the low 32 bits of its inode number when it was written */
    GHashTable *folders;      /* a set, without the root */
    GHashTable *modules;      /* path -> the submodule's commit */
    GString *attributes;      /* the path and the id of each .gitattributes */
} SlotIndex;

SlotIndex *index_load(const char *path, GError **error);
void index_free(SlotIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlotIndex, index_free)
