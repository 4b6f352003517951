/* The state of the target branch in the user's repository. Nothing here writes to it. */
#pragma once

#include "config/config.pb-c.h"

#include <glib.h>

typedef struct {
    char *ref, *tip;
    char *common;        /* the git folder that all worktrees share */
    char *worktree;      /* where the target is checked out; NULL if nowhere */
    char *git_dir;       /* that worktree's own */
    char *lost_worktree; /* where git has it checked out, if that folder is moved or gone */
} Checkout;

/* ERROR_INVALID if there is no such branch. */
Checkout *checkout_find(const RepoConfig *repo, GError **error);
void checkout_free(Checkout *checkout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checkout, checkout_free)

/* Lends the name of what the user is in the middle of, or NULL. */
const char *checkout_operation(const Checkout *checkout);

/* The same, but only those that outlast a command, such as a rebase. */
const char *checkout_long_operation(const char *git_dir);

/* The git folder that all worktrees of the repository at `path` share. */
char *checkout_common_dir(const char *path, GError **error);

/* The text of the HEAD file; empty if it cannot be read. */
char *checkout_read_head(const char *git_dir);

/* Adds to `paths` those that differ from the target, in the index or on disk. */
gboolean checkout_add_edits(const char *worktree, gboolean untracked_too, GPtrArray *paths,
                            GError **error);
