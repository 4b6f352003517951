#include "base/clock.h"
#include "client/feed.h"
#include "night/progress.h"
#include "stack/locks.h"
#include "verb.h"

#include <stdio.h>

typedef struct {
    const Cli *cli;
    gint64 since_at;
    Feed *feed;
} EventWatch;

static gboolean everything;
static gint64 after = -1;

static const GOptionEntry options[] = {
    { "all", 0, 0, G_OPTION_ARG_NONE, &everything, "Print every event, not only notable ones" },
    { "after", 0, 0, G_OPTION_ARG_INT64, &after, "Begin after this event, not now", "SEQUENCE" },
    G_OPTION_ENTRY_NULL,
};

static void
on_event(gpointer data, const Event *event)
{
    const EventWatch *watch = data;

    if ((!event->notable && !everything) || event->at < watch->since_at)
        return;
    progress_print_event((gpointer)watch->cli, event);
    fflush(stdout);
}

static gboolean
catch_up(gpointer watch)
{
    feed_catch_up(((EventWatch *)watch)->feed);
    return G_SOURCE_CONTINUE;
}

/* It starts nothing and takes no lock, so it can stay while stacks come and go. */
static int
run(Cli *cli, char **arguments G_GNUC_UNUSED, GError **error)
{
    g_autoptr(Bus) bus = locks_open(error) ? bus_open(error) : NULL;
    g_autoptr(Store) store = store_new();
    EventWatch watch = { cli };
    guint64 first = (guint64)MAX(after, 0);

    if (bus == NULL)
        return EXIT_INCOMPLETE;
    if (after < 0 && !store_last_sequence(store, &first, NULL)) {
        output_note("nothing is running; waiting for `run` or `up`");
        watch.since_at = clock_now();
    }

    g_autoptr(Feed) feed = watch.feed = feed_new(store, bus, first, on_event, &watch);
    guint ticker = g_timeout_add(SECOND_MS, catch_up, &watch);

    feed_catch_up(feed);
    while (!ferror(stdout))
        g_main_context_iteration(NULL, TRUE);
    g_source_remove(ticker);
    return EXIT_OK;
}

const CliVerb verb_watch = {
    .name = "watch",
    .summary = "Follow notable events as they happen",
    .example = "watch --json",
    .group = VERB_LOOK,
    .options = options,
    .run = run,
};
