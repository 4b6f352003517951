/*
 * A collision is a path that a task changes and where the user has uncommitted work. Each function
 * here adds a collision to `published` for every link at fault.
 */
#pragma once

#include "sync/checkout.h"
#include "sync/locked_mirror.h"

/*
 * Before the fast-forward: finds what git might overwrite without asking, namely files that the
 * user has deleted, or has put where the intent creates one. It runs git only if it finds such a
 * path. Git itself refuses to overwrite plain edits.
 */
gboolean collisions_predict(const LockedMirror *locked, const Checkout *checkout,
                            const Intent *intent, Published *published, GError **error);

/* After git has refused, with `complaint`, to overwrite the user's work. */
gboolean collisions_explain(const LockedMirror *locked, const Checkout *checkout,
                            const Intent *intent, const char *complaint, Published *published,
                            GError **error);

/* After git has failed to write a path that `complaint` names. The tasks are told `reason`. */
gboolean collisions_blame_named(const LockedMirror *locked, const Intent *intent,
                                const char *complaint, const char *reason, Published *published,
                                GError **error);
