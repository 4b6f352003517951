/* Waiting longer after each failure. */
#pragma once

#include "base/clock.h"

/* `first`, doubled `doublings` times, but never more than `longest`. Any unit will do. */
static inline gint64
backoff_delay(gint64 first, guint doublings, gint64 longest)
{
    return MIN(first << MIN(doublings, 24), longest);
}

/* A wait on the monotonic clock that doubles each time it is started. Zero it to start over. */
typedef struct {
    guint count;
    gint64 until;
} Backoff;

static inline void
backoff_start(Backoff *backoff, gint64 first_ms, gint64 longest_ms)
{
    backoff->until = clock_monotonic() + backoff_delay(first_ms, backoff->count++, longest_ms);
}

static inline gboolean
backoff_is_over(const Backoff *backoff)
{
    return clock_monotonic() >= backoff->until;
}
