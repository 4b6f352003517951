/* A wait that doubles each time that it is started, until it is zeroed. */
#pragma once

#include "base/clock.h"

typedef struct {
    guint count;
    gint64 until;
} Backoff;

static inline void
backoff_start(Backoff *backoff, gint64 first_ms, gint64 longest_ms)
{
    backoff->until = clock_monotonic() + MIN(first_ms << MIN(backoff->count, 16), longest_ms);
    backoff->count++;
}

static inline gboolean
backoff_is_over(const Backoff *backoff)
{
    return clock_monotonic() >= backoff->until;
}
