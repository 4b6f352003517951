/* The state of the target branch in the user's repository. Nothing here writes to it. */
#pragma once

#include "config/config.pb-c.h"

#include <glib.h>

typedef struct {
    char *ref, *tip;
    char *common;   /* the git folder that all worktrees share */
    char *worktree; /* where the target is checked out; NULL if nowhere */
    char *git_dir;  /* that worktree's own */
} Checkout;

/* ERROR_INVALID if there is no such branch. */
Checkout *checkout_find(const RepoConfig *repo, GError **error);
void checkout_free(Checkout *checkout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checkout, checkout_free)

/* Lends the name of what the user is in the middle of, or NULL. */
const char *checkout_operation(const Checkout *checkout);

/* Adds to `paths` those that differ from the target, in the index or on disk. */
gboolean checkout_add_edits(const Checkout *checkout, gboolean untracked_too, GPtrArray *paths,
                            GError **error);
