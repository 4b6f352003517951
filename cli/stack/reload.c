#include "stack/reload.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "config/load.h"

#include <sys/stat.h>

struct Reload {
    Cli *cli;
    char *path;
    char *taken;     /* the text that was last loaded */
    char *seen;      /* the text a second ago */
    gboolean is_new; /* `taken` is only what the file held when we started */
};

Reload *
reload_new(Cli *cli)
{
    Reload *reload = g_new0(Reload, 1);

    reload->cli = cli;
    reload->path = cli->config_file != NULL ? g_strdup(cli->config_file)
                                            : g_build_filename(cli->root, "nightshift.yml", NULL);
    reload->taken = files_read(reload->path);
    reload->is_new = TRUE;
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

/* An edit made while nobody followed the file, as when the board's container was down. */
static void
catch_up(Reload *reload, Store *store)
{
    g_autoptr(Txn) txn = txn_begin(store);
    const Night *night = txn_get(txn, night, STORE_CURRENT);
    struct stat file;

    reload->is_new = !txn_check(txn, NULL);
    if (night != NULL && stat(reload->path, &file) == 0 &&
        file.st_mtim.tv_sec * SECOND_MS + file.st_mtim.tv_nsec / 1000000 > night->started_at)
        g_clear_pointer(&reload->taken, g_free);
}

static gboolean offer(Cli *cli);

static void
on_outcome(gpointer cli, const Reply *reply G_GNUC_UNUSED, const GError *error)
{
    Command command = COMMAND__INIT;

    if (error_is(error, ERROR_UNAVAILABLE))
        offer(cli);
    if (!error_is(error, ERROR_INVALID))
        return;
    command.verb = COMMAND__VERB__CONFIGURE;
    command.text = error->message;
    commands_send(cli_commands(cli, NULL), &command, NULL, NULL);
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
    pb_autofree Config *config =
        config_load(cli->root, cli->config_file, in_force, detected, &error);
    Command command = COMMAND__INIT;

    command.verb = COMMAND__VERB__CONFIGURE;
    command.config = config;
    if (config != NULL && config_check_for_work(config, in_force->n_agents > 0, &error))
        commands_send(commands, &command, on_outcome, cli);
    else if (error_is(error, ERROR_INVALID))
        on_outcome(cli, NULL, error);
    return TRUE;
}

void
reload_check(Reload *reload, Store *store)
{
    g_autofree char *before = reload->seen;

    if (reload->is_new)
        catch_up(reload, store);
    reload->seen = files_read(reload->path);
    /* The same twice running, or we might catch an editor half-way through saving. */
    if (reload->seen == NULL || g_strcmp0(reload->seen, before) != 0 ||
        g_strcmp0(reload->seen, reload->taken) == 0 || !offer(reload->cli))
        return;
    g_free(reload->taken);
    reload->taken = g_steal_pointer(&before);
}
