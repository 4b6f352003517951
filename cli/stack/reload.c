/*
 * Polls the config file once a second. When its text has changed and then stayed the same for a
 * second, it is loaded and sent to the board, which alone puts it in force. If loading fails or the
 * board refuses it, the reason is sent instead, and the board opens an alert.
 */
#include "stack/reload.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "config/load.h"

#include <sys/stat.h>

struct ConfigReload {
    Cli *cli;
    char *path;
    char *loaded;    /* the text that was last loaded */
    char *seen;      /* the text a second ago */
    gboolean is_new; /* catch_up() has not succeeded yet */
};

ConfigReload *
reload_new(Cli *cli)
{
    ConfigReload *reload = g_new0(ConfigReload, 1);

    reload->cli = cli;
    reload->path = cli->config_file != NULL ? g_strdup(cli->config_file)
                                            : g_build_filename(cli->root, "nightshift.yml", NULL);
    reload->loaded = files_read(reload->path);
    reload->is_new = TRUE;
    return reload;
}

void
reload_free(ConfigReload *reload)
{
    g_free(reload->path);
    g_free(reload->loaded);
    g_free(reload->seen);
    g_free(reload);
}

/* Forces a reload if the file was edited after the night began, but before we started. */
static void
catch_up(ConfigReload *reload, Store *store)
{
    g_autoptr(Txn) txn = txn_begin(store);
    const Night *night = txn_get(txn, night, STORE_CURRENT);
    struct stat file;

    reload->is_new = !txn_check(txn, NULL);
    if (night != NULL && stat(reload->path, &file) == 0 &&
        file.st_mtim.tv_sec * SECOND_MS + file.st_mtim.tv_nsec / 1000000 > night->started_at)
        g_clear_pointer(&reload->loaded, g_free);
}

static gboolean send_config(Cli *cli);

static void
on_reply(gpointer cli, const Reply *reply G_GNUC_UNUSED, const GError *error)
{
    if (error_is(error, ERROR_UNAVAILABLE))
        send_config(cli);
    else if (error_is(error, ERROR_INVALID))
        cli_tell(cli, COMMAND__VERB__CONFIGURE, error->message);
}

static gboolean
send_config(Cli *cli)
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
    pb_autofree Config *config =
        config_load(cli->root, cli->config_file, in_force, detected, &error);
    Command command = COMMAND__INIT;

    command.verb = COMMAND__VERB__CONFIGURE;
    command.config = config;
    if (config != NULL && config_check_for_work(config, in_force->n_agents > 0, &error))
        commands_send(commands, &command, on_reply, cli);
    else if (error_is(error, ERROR_INVALID))
        on_reply(cli, NULL, error);
    return TRUE;
}

void
reload_check(ConfigReload *reload, Store *store)
{
    g_autofree char *before = reload->seen;

    if (reload->is_new)
        catch_up(reload, store);
    reload->seen = files_read(reload->path);
    /* Wait until two reads agree, or we might catch an editor half-way through saving. */
    if (reload->seen == NULL || g_strcmp0(reload->seen, before) != 0 ||
        g_strcmp0(reload->seen, reload->loaded) == 0 || !send_config(reload->cli))
        return;
    g_free(reload->loaded);
    reload->loaded = g_steal_pointer(&before);
}
