#include "queueing.h"

#include "base/clock.h"
#include "base/text.h"

void
queueing_note(Queueing *queueing, const CheckWait *wait)
{
    g_free(queueing->resource);
    queueing->resource = text_is_empty(wait->resource) ? NULL : g_strdup(wait->resource);
    queueing->until = clock_now();
}

gint64
queueing_time(const Queueing *queueing, gint64 started_at)
{
    const gint64 until = queueing->resource != NULL ? clock_now() : queueing->until;

    return MAX(until - started_at, 0);
}

void
queueing_describe(const Queueing *queueing, GPtrArray *doing)
{
    if (queueing->resource != NULL)
        g_ptr_array_add(doing, g_strconcat("waiting for ", queueing->resource, NULL));
}
