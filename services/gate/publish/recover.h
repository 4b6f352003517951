/* Cleans up after a fast-forward of the user's checkout that was killed or failed halfway. */
#pragma once

#include "sync/checkout.h"
#include "sync/locked_mirror.h"

/* Call these around a fast-forward. A lock that appears between them may be ours. */
gboolean recover_mark(const LockedMirror *locked, const Intent *intent, GError **error);
void recover_unmark(const LockedMirror *locked);

/* Restores the files that we wrote. One with neither the old nor the new content is left alone. */
gboolean recover_files(const LockedMirror *locked, const Checkout *checkout, const Intent *intent,
                       GError **error);

/* If the intent is still marked, removes our locks and restores the files, ready for a retry. */
gboolean recover_checkout(const LockedMirror *locked, const Checkout *checkout,
                          const Intent *intent, GError **error);
