/* libgit2, as the files behind mirror.h use it. Private to this folder. */
#pragma once

#include "git/mirror.h"

#include <git2.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_object, git_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_commit, git_commit_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree, git_tree_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree_entry, git_tree_entry_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_blob, git_blob_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_revwalk, git_revwalk_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference, git_reference_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference_iterator, git_reference_iterator_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_signature, git_signature_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_odb, git_odb_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(git_buf, git_buf_dispose)

struct Mirror {
    git_repository *repository;
    char *folder;
};

/* Only the first call does any work. */
void mirror_start_libgit2(void);

/* Turns a negative `status` into "cannot DOING in the mirror", with libgit2's reason. */
gboolean mirror_succeeded(int status, const char *doing, GError **error);

char *mirror_hex(const git_oid *id);

/* What is not an id becomes one that no object has. */
git_oid mirror_id(const char *text);

/* Of a commit, or the tree itself; or NULL. */
git_tree *mirror_find_tree(Mirror *mirror, const char *text);
