/* The user's files that a fast-forward would disturb. */
#pragma once

#include "sync/checkout.h"
#include "sync/locked_mirror.h"

/*
 * The paths among the intent's that the user has deleted, or has put something of their own at. It
 * runs git only if it finds a file missing. Edits are not looked for: git refuses those by itself.
 */
GPtrArray *collisions_predict(const LockedMirror *locked, const Checkout *checkout,
                              const Intent *intent, GError **error);

/* The paths to suspect once git has refused a fast-forward with `complaint`. */
GPtrArray *collisions_from_failure(const Checkout *checkout, const char *complaint, GError **error);

/* Adds to `published` a collision for each link that touches one of `paths`. */
gboolean collisions_blame(const LockedMirror *locked, const Intent *intent, const GPtrArray *paths,
                          Published *published, GError **error);

/* The same, with `reason`, for each link that has a path which git could not write and names. */
gboolean collisions_blame_named(const LockedMirror *locked, const Intent *intent,
                                const char *complaint, const char *reason, Published *published,
                                GError **error);
