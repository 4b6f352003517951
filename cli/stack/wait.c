#include "stack/wait.h"

#include "base/clock.h"

#define POLL_INTERVAL_MS 2

static gboolean
wake(gpointer data G_GNUC_UNUSED)
{
    return G_SOURCE_CONTINUE;
}

gboolean
wait_until(gboolean (*is_met)(gpointer data), gpointer data, gint64 timeout_ms)
{
    gint64 deadline = clock_awake() + timeout_ms;
    guint waker = g_timeout_add(POLL_INTERVAL_MS, wake, NULL);
    gboolean met;

    while (!(met = is_met(data)) && clock_awake() < deadline)
        g_main_context_iteration(NULL, TRUE);
    g_source_remove(waker);
    return met;
}
