/* Three-way merges in the mirror, by the git program. */
#pragma once

#include "git/mirror.h"

/* A file in the mirror that its config includes. */
#define MERGE_DRIVERS "drivers"

/* One of the two is set. */
typedef struct {
    char *tree;
    char *conflicts; /* as git tells of them */
} MergeResult;

void merge_result_clear(MergeResult *merge);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MergeResult, merge_result_clear)

/* Makes later merges use the merge drivers that the user's repository defines. */
gboolean merge_copy_drivers(Mirror *mirror, const char *checkout, GError **error);

/* What git merge would give in a checkout of `ours`, with its .gitattributes. */
gboolean merge_commits(Mirror *mirror, const char *ours, const char *theirs, MergeResult *out_merge,
                       GError **error);

/* Makes on `ours` the change from `from` to its descendant `to`, and nothing that came before. */
gboolean merge_change(Mirror *mirror, const char *ours, const char *from, const char *to,
                      MergeResult *out_merge, GError **error);
