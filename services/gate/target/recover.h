/* A fast-forward that was killed leaves locks, and half of its files. */
#pragma once

#include "target/checkout.h"
#include "target/held.h"

/* Between these two, whatever lock appears in the user's repository may be ours. */
gboolean recover_mark(const Held *held, const Intent *intent, GError **error);
void recover_unmark(const Held *held);

/* Removes the lock on a ref that git's `complaint` names, if it was taken to write `commit`. */
gboolean recover_ref_lock(const char *complaint, const char *commit);

/* Takes back each file that we wrote. One that is neither the old nor the new is the user's. */
gboolean recover_files(const Held *held, const Checkout *checkout, const Intent *intent,
                       GError **error);

/* If the intent is still marked, removes our locks and does that, so that it can be tried again. */
gboolean recover_checkout(const Held *held, const Checkout *checkout, const Intent *intent,
                          GError **error);
