/*
 * A night's stack belongs to its `run`, and ends or dies with it. The dashboard must outlive that,
 * so it has a supervisor of its own, and like any service it rides out the change of Redis and bus.
 *
 * It needs a store and a board all the same. So whenever no stack is up and no `run` is about to
 * start one, this process starts one that does no work. `run` and `up` replace that with their own.
 */
#include "stack/web_keeper.h"

#include "base/clock.h"
#include "stack/background.h"
#include "stack/locks.h"
#include "stack/resident.h"
#include "stack/supervisor.h"

#define LOOK_EVERY_MS 250

typedef struct {
    Cli *cli;
    Supervisor *supervisor;
    Store *store;
    Bus *bus;
    gint64 retry_at; /* on the monotonic clock, after a stack that did not start */
} WebKeeper;

static gboolean
start_stack_if_none(gpointer data)
{
    WebKeeper *keeper = data;

    if (!background_wants_web()) { /* `down` is under way, or the state folder is gone. */
        raise(SIGTERM);
    } else if (clock_monotonic() >= keeper->retry_at && locks_try(LOCK_HANDOVER)) {
        if (!locks_taken(LOCK_RUN) && !locks_taken(LOCK_STACK) &&
            !background_start(keeper->cli, NULL))
            keeper->retry_at = clock_monotonic() + MINUTE_MS;
        locks_release(LOCK_HANDOVER);
    }
    return G_SOURCE_CONTINUE;
}

static gboolean
probe(gpointer data)
{
    const WebKeeper *keeper = data;

    supervisor_probe(keeper->supervisor, keeper->store, keeper->bus);
    return G_SOURCE_CONTINUE;
}

gboolean
web_keeper_run(Cli *cli, GError **error)
{
    if (!locks_open(error))
        return FALSE;
    if (!locks_try(LOCK_WEB) || !background_wants_web())
        return TRUE;

    g_autoptr(Store) store = store_new();
    g_autoptr(Bus) bus = bus_open(error);
    WebKeeper keeper = { cli, supervisor_new(), store, bus };
    const gboolean started = bus != NULL && supervisor_keep(keeper.supervisor, "web", error);

    if (started) {
        guint looker = g_timeout_add(LOOK_EVERY_MS, start_stack_if_none, &keeper);
        guint prober = g_timeout_add(SECOND_MS, probe, &keeper);

        resident_run_until_signal();
        g_source_remove(looker);
        g_source_remove(prober);
    }
    supervisor_free(keeper.supervisor);
    return started;
}
