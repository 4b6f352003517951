/*
 * A collision is a path that a task changes and where the user has uncommitted work. Each function
 * here adds a collision to `published` for every link at fault.
 */
#pragma once

#include "sync/locked_mirror.h"

/* After a write was undone for the user's work in `paths`. */
gboolean collisions_blame_paths(const LockedMirror *locked, const Intent *intent,
                                const GPtrArray *paths, Published *published, GError **error);

/* After a path that `complaint` names could not be written. The tasks are told `reason`. */
gboolean collisions_blame_named(const LockedMirror *locked, const Intent *intent,
                                const char *complaint, const char *reason, Published *published,
                                GError **error);
