/* The user's repository, which only the git program opens. All of this blocks. */
#pragma once

#include "config/config.pb-c.h"

#include <glib.h>

/*
 * Refuses (ERROR_INVALID, with the fix) what we cannot work on: a shallow, partial or SHA-256
 * repository, and a mode that needs a checkout where there is only a `url`. It uses no network.
 */
gboolean source_check(const RepoConfig *repo, GError **error);

/* ERROR_INVALID if its folder is moved or gone. It only calls stat(), so a step may call it. */
gboolean source_check_present(const RepoConfig *repo, GError **error);

/* Where `mode: push` publishes, and where a repository without a checkout is read from. */
typedef struct {
    char *folder;   /* to run git in, so that the user's settings and credentials apply */
    char *remote;   /* a name or a URL */
    char *ref;      /* the target, on the remote */
    char *tracking; /* our copy of it, in `folder` */
} Upstream;

/* The target's upstream, else the branch of the same name at `origin`. */
Upstream *source_upstream(const RepoConfig *repo, GError **error);
void upstream_free(Upstream *upstream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Upstream, upstream_free)

/* Whether the truth about the target lies with a remote. */
gboolean source_is_remote(const RepoConfig *repo);

/* Whether two configs of a repository mean the same target, published in the same way. */
gboolean source_is_same(const RepoConfig *one, const RepoConfig *other);
