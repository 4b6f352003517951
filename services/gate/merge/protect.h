/* What a task may not change without the user's approval. */
#pragma once

#include "git/mirror.h"
#include "landing.pb-c.h"

typedef struct Protection Protection;

/* As it stands on `request->onto`. Both arguments must outlive it. */
Protection *protection_new(Mirror *mirror, const ChainRequest *request);
void protection_free(Protection *protection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Protection, protection_free)

/* Whether it covers what the commit `before` and the tree `after` differ in at `path`. */
gboolean protection_covers(const Protection *protection, const char *path, const char *before,
                           const char *after);

/* Fails if a file could not be read so far, since its answers may then have missed something. */
gboolean protection_check(const Protection *protection, GError **error);
