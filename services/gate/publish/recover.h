/* A fast-forward that was killed leaves locks, and half of its files. */
#pragma once

#include "sync/checkout.h"
#include "sync/locked_mirror.h"

/* Between these two, whatever lock appears in the user's repository may be ours. */
gboolean recover_mark(const LockedMirror *locked, const Intent *intent, GError **error);
void recover_unmark(const LockedMirror *locked);

/* Takes back each file that we wrote. One that is neither the old nor the new is the user's. */
gboolean recover_files(const LockedMirror *locked, const Checkout *checkout, const Intent *intent,
                       GError **error);

/* If the intent is still marked, removes our locks and does that, so that it can be tried again. */
gboolean recover_checkout(const LockedMirror *locked, const Checkout *checkout,
                          const Intent *intent, GError **error);
