/*
 * Prints the night's events until the board ends it. The first Ctrl-C asks the board to drain, and
 * the second stops at once. A check every second covers the cases in which no end event can come:
 * Redis lost its data, the board is stuck past the deadline, or the stack was taken down.
 */
#include "night/follow_night.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/list.h"
#include "checkout/write.h"
#include "client/feed.h"
#include "night/progress.h"
#include "notify/outbox.h"
#include "stack/stack.h"
#include "stack/wait.h"
#include "store/tasks.h"

#include <glib-unix.h>

#define STOP_TIMEOUT_MS (3 * SECOND_MS)
/* Long enough for a Redis or a board that froze to be replaced. */
#define OVERDUE_LIMIT_S 20
#define NOTIFY_TIMEOUT_MS (15 * SECOND_MS) /* time enough to replace a heartbeat that hangs */

typedef struct {
    Cli *cli;
    NightProgress *progress;
    Feed *feed;
    gint64 until_at;
    guint interrupts, overdue_s;
    gboolean ended, stopped, store_lost;
} NightFollower;

static gboolean
is_over(gpointer store)
{
    g_autoptr(Txn) txn = txn_begin(store);
    const Night *night = txn_get(txn, night, STORE_CURRENT);

    return night != NULL ? night->ended_at != 0 : txn_check(txn, NULL);
}

static gboolean
notifications_were_tried(gpointer store)
{
    return outbox_has_tried(store);
}

void
end_night(Cli *cli, const char *reason)
{
    Store *store = cli_store(cli, NULL);
    const Supervisor *supervisor = stack_supervisor(cli->stack);

    if (!is_over(store))
        cli_tell(cli, COMMAND__VERB__END, reason);
    wait_until(is_over, store, STOP_TIMEOUT_MS);
    if (supervisor != NULL && supervisor_keeps(supervisor, "heartbeat"))
        wait_until(notifications_were_tried, store, NOTIFY_TIMEOUT_MS);
}

static void
on_event(gpointer data, const Event *event)
{
    NightFollower *follower = data;

    progress_on_event(follower->progress, event);
    follower->ended |= event_is(event, EVENT_NIGHT_END);
}

/* The deadline has passed and the night is not draining, so the board or the store is stuck. */
static gboolean
is_overdue(const NightFollower *follower)
{
    if (clock_now() < follower->until_at)
        return FALSE;

    g_autoptr(Txn) txn = txn_begin(cli_store(follower->cli, NULL));
    const Night *night = txn_get(txn, night, STORE_CURRENT);

    return night == NULL || !night->draining;
}

/* Redis answers and has no night: it came back without its data. */
static gboolean
store_lost_night(Store *store)
{
    g_autoptr(Txn) txn = txn_begin(store);

    return txn_get(txn, night, STORE_CURRENT) == NULL && txn_check(txn, NULL);
}

static gboolean
on_tick(gpointer data)
{
    NightFollower *follower = data;

    follower->store_lost |= store_lost_night(cli_store(follower->cli, NULL));
    follower->stopped |= follower->store_lost;
    feed_catch_up(follower->feed);
    progress_refresh(follower->progress);
    follower->overdue_s = is_overdue(follower) ? follower->overdue_s + 1 : 0;
    follower->stopped |= follower->overdue_s >= OVERDUE_LIMIT_S;
    /* The stack that we joined was taken down, or killed. */
    follower->ended |=
        stack_supervisor(follower->cli->stack) == NULL && !cli_is_working(follower->cli);
    return G_SOURCE_CONTINUE;
}

static gboolean
on_terminate(gpointer follower)
{
    ((NightFollower *)follower)->stopped = TRUE;
    return G_SOURCE_CONTINUE;
}

static gboolean
on_interrupt(gpointer data)
{
    NightFollower *follower = data;

    if (++follower->interrupts > 1)
        return on_terminate(follower);
    cli_tell(follower->cli, COMMAND__VERB__DRAIN, "you pressed Ctrl-C");
    progress_note(follower->progress, "Draining. Press Ctrl-C again to stop now.");
    return G_SOURCE_CONTINUE;
}

/* Under nohup the night is meant to outlast its terminal. */
static guint
stop_on_hangup(NightFollower *follower)
{
    struct sigaction inherited;

    sigaction(SIGHUP, NULL, &inherited);
    return inherited.sa_handler == SIG_IGN ? 0 : g_unix_signal_add(SIGHUP, on_terminate, follower);
}

static gboolean
landings_are_stored(gpointer store)
{
    g_autoptr(Txn) txn = txn_begin(store);
    const GPtrArray *gating = tasks_in(txn, TASK__STATE__GATING, 0);

    FOR_EACH (Task, task, gating)
        if (task->landing)
            return FALSE;
    return TRUE;
}

/* It runs while we still catch signals, so that one more Ctrl-C does not cut it short. */
static void
let_writes_finish(NightFollower *follower, Store *store)
{
    if (!write_is_under_way())
        return;
    progress_note(follower->progress, "Finishing a write to your repository.");
    if (wait_for_writes())
        wait_until(landings_are_stored, store, STOP_TIMEOUT_MS);
    feed_catch_up(follower->feed);
}

gboolean
follow_night(Cli *cli, guint64 first_event, gint64 until_at, GError **error)
{
    Store *store = cli_store(cli, NULL);
    Bus *bus = stack_bus(cli->stack, NULL);
    g_auto(NightProgress) progress = progress_start(cli, store);
    NightFollower follower = { cli, &progress, .until_at = until_at };
    g_autoptr(Feed) feed = follower.feed = feed_new(store, bus, first_event, on_event, &follower);
    guint sources[] = {
        g_timeout_add(SECOND_MS, on_tick, &follower),
        g_unix_signal_add(SIGINT, on_interrupt, &follower),
        g_unix_signal_add(SIGTERM, on_terminate, &follower),
        stop_on_hangup(&follower),
    };

    bus_await(bus, SECOND_MS);
    feed_catch_up(feed);
    while (!follower.ended && !follower.stopped)
        g_main_context_iteration(NULL, TRUE);
    end_night(cli, "it was stopped");
    let_writes_finish(&follower, store);
    for (gsize i = 0; i < G_N_ELEMENTS(sources); i++)
        g_clear_handle_id(&sources[i], g_source_remove);
    return !follower.store_lost ||
           fail(error, ERROR_FAILED,
                "Redis has lost its data, and the night with it. `nightshift report` still has "
                "what landed, `nightshift attempts` finds unlanded work, and running the same "
                "briefs again does the rest");
}
