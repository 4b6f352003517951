/* What a task may not change without the user's approval. */
#pragma once

#include "git/conversion.h"
#include "git/mirror.h"
#include "landing.pb-c.h"

typedef struct Protection Protection;

/* Finds what is protected at the commit `request->onto`. Both arguments must outlive the result. */
Protection *protection_new(Mirror *mirror, const ChainRequest *request,
                           const Conversion *conversion);
void protection_free(Protection *protection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Protection, protection_free)

/* Whether the change to `path`, from the commit `before` to the tree `after`, needs approval. */
gboolean protection_covers(const Protection *protection, const char *path, const char *before,
                           const char *after);

/* Call it last. It fails if a file was unreadable, since an answer may then have been wrong. */
gboolean protection_check(const Protection *protection, GError **error);
