#include "vigil.h"

#include "base/clock.h"
#include "base/error.h"
#include "client/feed.h"
#include "notify/outbox.h"
#include "progress.h"
#include "stack/stack.h"
#include "stack/wait.h"

#include <glib-unix.h>

#define STOP_PATIENCE_MS (3 * SECOND_MS)
/* Long enough for a Redis or a board that froze to be replaced. */
#define OVERDUE_PATIENCE_S 20
#define POST_PATIENCE_MS (15 * SECOND_MS) /* time enough to replace a heartbeat that hangs */

typedef struct {
    Cli *cli;
    Progress *progress;
    Feed *feed;
    gint64 until_at;
    guint interrupts, overdue_s;
    gboolean ended, stopped, forgotten;
} Vigil;

static gboolean
is_over(gpointer store)
{
    g_autoptr(Txn) txn = txn_begin(store);
    const Night *night = txn_get(txn, night, STORE_CURRENT);

    return night != NULL ? night->ended_at != 0 : txn_check(txn, NULL);
}

static void
send_text(Cli *cli, Command__Verb verb, const char *text)
{
    Command command = COMMAND__INIT;

    command.verb = verb;
    command.text = (char *)text;
    commands_send(cli_commands(cli, NULL), &command, NULL, NULL);
}

static gboolean
news_has_left(gpointer store)
{
    return outbox_has_tried(store);
}

void
vigil_end_night(Cli *cli, const char *reason)
{
    Store *store = cli_store(cli, NULL);
    const Supervisor *supervisor = stack_supervisor(cli->stack);

    if (!is_over(store))
        send_text(cli, COMMAND__VERB__END, reason);
    wait_until(is_over, store, STOP_PATIENCE_MS);
    if (supervisor != NULL && supervisor_keeps(supervisor, "heartbeat"))
        wait_until(news_has_left, store, POST_PATIENCE_MS);
}

static void
on_event(gpointer data, const Event *event)
{
    Vigil *vigil = data;

    progress_hear(vigil->progress, event);
    vigil->ended |= event_is(event, EVENT_NIGHT_END);
}

/* The board ends the night, which it cannot do if it or the store is beyond restarting. */
static gboolean
is_overdue(const Vigil *vigil)
{
    if (clock_now() < vigil->until_at)
        return FALSE;

    g_autoptr(Txn) txn = txn_begin(cli_store(vigil->cli, NULL));
    const Night *night = txn_get(txn, night, STORE_CURRENT);

    return night == NULL || !night->draining;
}

/* Redis answers and has no night: it came back without its data. */
static gboolean
is_forgotten(Store *store)
{
    g_autoptr(Txn) txn = txn_begin(store);

    return txn_get(txn, night, STORE_CURRENT) == NULL && txn_check(txn, NULL);
}

static gboolean
on_tick(gpointer data)
{
    Vigil *vigil = data;

    vigil->forgotten |= is_forgotten(cli_store(vigil->cli, NULL));
    vigil->stopped |= vigil->forgotten;
    feed_catch_up(vigil->feed);
    progress_refresh(vigil->progress);
    vigil->overdue_s = is_overdue(vigil) ? vigil->overdue_s + 1 : 0;
    vigil->stopped |= vigil->overdue_s >= OVERDUE_PATIENCE_S;
    /* The stack that we joined was taken down, or killed. */
    vigil->ended |= stack_supervisor(vigil->cli->stack) == NULL && !cli_is_working(vigil->cli);
    return G_SOURCE_CONTINUE;
}

static gboolean
on_terminate(gpointer vigil)
{
    ((Vigil *)vigil)->stopped = TRUE;
    return G_SOURCE_CONTINUE;
}

static gboolean
on_interrupt(gpointer data)
{
    Vigil *vigil = data;

    if (++vigil->interrupts > 1)
        return on_terminate(vigil);
    send_text(vigil->cli, COMMAND__VERB__DRAIN, "you pressed Ctrl-C");
    progress_note(vigil->progress, "Draining. Press Ctrl-C again to stop now.");
    return G_SOURCE_CONTINUE;
}

/* Under nohup the night is meant to outlast its terminal. */
static guint
stop_on_hangup(Vigil *vigil)
{
    struct sigaction inherited;

    sigaction(SIGHUP, NULL, &inherited);
    return inherited.sa_handler == SIG_IGN ? 0 : g_unix_signal_add(SIGHUP, on_terminate, vigil);
}

gboolean
vigil_keep(Cli *cli, guint64 first_event, gint64 until_at, GError **error)
{
    Store *store = cli_store(cli, NULL);
    Bus *bus = cli_bus(cli, NULL);
    g_autoptr(Progress) progress = progress_new(cli, store);
    Vigil vigil = { cli, progress, .until_at = until_at };
    g_autoptr(Feed) feed = vigil.feed = feed_new(store, bus, first_event, on_event, &vigil);
    guint sources[] = {
        g_timeout_add(SECOND_MS, on_tick, &vigil),
        g_unix_signal_add(SIGINT, on_interrupt, &vigil),
        g_unix_signal_add(SIGTERM, on_terminate, &vigil),
        stop_on_hangup(&vigil),
    };

    bus_await(bus, SECOND_MS);
    feed_catch_up(feed);
    while (!vigil.ended && !vigil.stopped)
        g_main_context_iteration(NULL, TRUE);
    vigil_end_night(cli, "it was stopped");
    for (gsize i = 0; i < G_N_ELEMENTS(sources); i++)
        g_clear_handle_id(&sources[i], g_source_remove);
    return !vigil.forgotten ||
           fail(error, ERROR_FAILED,
                "Redis has lost its data, and the night with it. `nightshift report` still has "
                "what landed, `nightshift attempts` finds unlanded work, and running the same "
                "briefs again does the rest");
}
