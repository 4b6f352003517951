#include "stack/wait.h"

#include "base/clock.h"
#include "checkout/write.h"

#define POLL_INTERVAL_MS 2
/*
 * If we then stop, a write that is still staging is given up. One that is further on outlives us.
 */
#define WRITE_TIMEOUT_MS (10 * SECOND_MS)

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

static gboolean
writes_have_ended(gpointer data G_GNUC_UNUSED)
{
    return !write_is_under_way();
}

gboolean
wait_for_writes(void)
{
    return wait_until(writes_have_ended, NULL, WRITE_TIMEOUT_MS);
}
