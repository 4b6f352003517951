#include "stack/reload.h"

#include "base/error.h"
#include "config/load.h"

struct Reload {
    Cli *cli;
    char *path;
    char *taken; /* the text that was last loaded */
    char *seen;  /* the text a second ago */
};

static char *
read_text(const char *path)
{
    char *text = NULL;

    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

Reload *
reload_new(Cli *cli)
{
    Reload *reload = g_new0(Reload, 1);

    reload->cli = cli;
    reload->path = cli->config_file != NULL ? g_strdup(cli->config_file)
                                            : g_build_filename(cli->root, "nightshift.yml", NULL);
    reload->taken = read_text(reload->path);
    return reload;
}

void
reload_free(Reload *reload)
{
    g_free(reload->path);
    g_free(reload->taken);
    g_free(reload->seen);
    g_free(reload);
}

static void
report_refusal(gpointer commands, const Reply *reply G_GNUC_UNUSED, const GError *error)
{
    Command command = COMMAND__INIT;

    if (!error_is(error, ERROR_INVALID))
        return;
    command.verb = COMMAND__VERB__CONFIGURE;
    command.text = error->message;
    commands_send(commands, &command, NULL, NULL);
}

static gboolean
offer(Cli *cli)
{
    Commands *commands = cli_commands(cli, NULL);

    if (commands == NULL)
        return FALSE;

    g_autoptr(Txn) txn = txn_begin(cli_store(cli, NULL));
    const Config *in_force = txn_get(txn, config, STORE_CURRENT);

    if (in_force == NULL)
        return FALSE;

    g_autoptr(GPtrArray) detected = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    pb_autofree Config *config = config_load(cli->root, cli->config_file, in_force, detected, &error);
    Command command = COMMAND__INIT;

    command.verb = COMMAND__VERB__CONFIGURE;
    command.config = config;
    if (config != NULL && config_check_for_work(config, in_force->n_agents > 0, &error))
        commands_send(commands, &command, report_refusal, commands);
    else
        report_refusal(commands, NULL, error);
    return TRUE;
}

void
reload_check(Reload *reload)
{
    g_autofree char *before = reload->seen;

    reload->seen = read_text(reload->path);
    /* The same twice running, or we might catch an editor half-way through saving. */
    if (reload->seen == NULL || g_strcmp0(reload->seen, before) != 0 ||
        g_strcmp0(reload->seen, reload->taken) == 0 || !offer(reload->cli))
        return;
    g_free(reload->taken);
    reload->taken = g_steal_pointer(&before);
}
