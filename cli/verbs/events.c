#include "base/list.h"
#include "progress.h"
#include "verb.h"

#define PAGE 1000

static gint64 after;

static const GOptionEntry options[] = {
    { "after", 0, 0, G_OPTION_ARG_INT64, &after, "Begin after this event", "SEQUENCE" },
    G_OPTION_ENTRY_NULL,
};

static int
run(Cli *cli, char **arguments G_GNUC_UNUSED, GError **error)
{
    Store *store = cli_has_state(cli) ? cli_store(cli, error) : NULL;
    guint64 last = (guint64)MAX(after, 0);

    for (guint got = PAGE; store != NULL && got == PAGE;) {
        g_autoptr(GPtrArray) events = store_events(store, last, PAGE, error);

        if (events == NULL)
            return EXIT_UNSETTLED;
        FOR_EACH (Event, event, events) {
            if (cli->json)
                output_json(json_from_message(event));
            else
                progress_print_event(event);
            last = event->sequence;
        }
        got = events->len;
    }
    return EXIT_FINE;
}

const Verb verb_events = {
    .name = "events",
    .summary = "Print everything that has happened here, an event a line",
    .example = "events --json",
    .group = VERB_LOOK,
    .options = options,
    .run = run,
};
