/* The work that `diff` prints and `apply` puts in the user's working tree. */
#pragma once

#include "cli.h"
#include "receipt/patch.h"

typedef struct {
    const RepoConfig *repo;
    char *mirror;
    char *from, *to; /* NULL if there is nothing to take */
    gboolean is_one_task;
} Taking;

void taking_clear(Taking *taking);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Taking, taking_clear)

/* A task's latest work; or with NULL `task`, all that was delivered for the repository so named. */
gboolean taking_find(Cli *cli, const char *task, const char *repo, Taking *out_taking,
                     GError **error);

/* The same work as one patch (GBytes) for each task, oldest first. */
GPtrArray *taking_steps(const Taking *taking, GError **error);
