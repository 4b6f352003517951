#include "base/clock.h"
#include "stack/background.h"
#include "verb.h"
#include "weblink/weblink.h"

#define TIMEOUT_MS (20 * SECOND_MS)
#define POLL_INTERVAL_MS 20

static gboolean new_link;

static const GOptionEntry options[] = {
    { "new-link", 0, 0, G_OPTION_ARG_NONE, &new_link, "End the present link, and make another" },
    G_OPTION_ENTRY_NULL,
};

static char *
await_link(GError **error)
{
    for (gint64 deadline = clock_awake() + TIMEOUT_MS;; g_usleep(POLL_INTERVAL_MS * 1000)) {
        g_autoptr(GError) problem = NULL;
        char *link = weblink_read(&problem);

        if (link != NULL)
            return link;
        if (!error_is(problem, ERROR_UNAVAILABLE) || clock_awake() > deadline) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return NULL;
        }
    }
}

/* Services need a stored config. If there is one, it is the last night's and is left alone. */
static gboolean
store_first_config(Cli *cli, GError **error)
{
    Command command = COMMAND__INIT;

    if (cli_has_state(cli)) {
        g_autoptr(Txn) txn = cli_read(cli, error);

        if (txn == NULL || txn_get(txn, config, STORE_CURRENT) != NULL || !txn_check(txn, NULL))
            return txn != NULL && txn_check(txn, error);
    }
    command.verb = COMMAND__VERB__CONFIGURE;
    command.config = (Config *)cli_config(cli, error);

    pb_autofree Reply *reply = command.config != NULL ? cli_call(cli, &command, error) : NULL;

    return reply != NULL;
}

static int
run(Cli *cli, char **arguments G_GNUC_UNUSED, GError **error)
{
    if (new_link)
        weblink_revoke();

    g_autofree char *link = weblink_read(NULL);

    if (link == NULL && store_first_config(cli, error) && background_start_web(cli, error))
        link = await_link(error);
    if (link == NULL)
        return EXIT_INCOMPLETE;
    if (cli->json)
        output_json(json_pack("{ss}", "url", link));
    else
        output(STYLE_PLAIN, "%s\n", link);
    return EXIT_OK;
}

const CliVerb verb_web = {
    .name = "web",
    .summary = "Start the dashboard and print its private link; `down` stops it",
    .example = "web",
    .group = VERB_LOOK,
    .options = options,
    .run = run,
};
