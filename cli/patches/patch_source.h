/* The work that `diff` prints and `apply` puts in the user's working tree. */
#pragma once

#include "cli.h"
#include "receipt/patch.h"

typedef struct {
    const RepoConfig *repo;
    char *mirror;
    char *from, *to; /* NULL if there is nothing to take */
    gboolean is_one_task;
} PatchSource;

void patch_source_clear(PatchSource *source);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PatchSource, patch_source_clear)

/* A task's latest work; or with NULL `task`, all that was delivered for the repository so named. */
gboolean patch_source_find(Cli *cli, const char *task, const char *repo, PatchSource *out_source,
                           GError **error);
