#include "cli.h"

#include "base/error.h"
#include "base/list.h"
#include "base/site.h"
#include "base/text.h"
#include "checkout/write.h"
#include "config/load.h"
#include "config/running.h"
#include "git/command.h"
#include "output.h"
#include "repair/mirror_repair.h"
#include "stack/locks.h"
#include "stack/stack.h"
#include "store/tasks.h"
#include "task/night.h"

#include <stdlib.h>
#include <string.h>

gboolean
cli_open(Cli *cli, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autofree char *paths = gitcmd_read(
        NULL, ARGV("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"),
        &problem);

    if (paths == NULL) {
        g_autofree char *here = g_get_current_dir();

        if (strstr(problem->message, "not a git repository") == NULL)
            return fail(error, ERROR_INVALID, "cannot work in %s: %s", here, problem->message);
        return fail(error, ERROR_INVALID,
                    "%s is not in a git repository; go to one, or name it with -C DIR", here);
    }

    g_auto(GStrv) lines = g_strsplit(paths, "\n", 2);
    g_autofree char *state = g_build_filename(lines[1], "nightshift", NULL);

    cli->root = g_strdup(lines[0]);
    g_setenv(SITE_STATE_VARIABLE, state, FALSE);

    g_auto(GStrv) notices = write_recover(lines[1]);

    for (char **notice = notices; *notice != NULL; notice++)
        output_note("%s", *notice);
    return TRUE;
}

void
cli_release_stack(Cli *cli)
{
    g_clear_pointer(&cli->stack, stack_free);
}

void
cli_close(Cli *cli)
{
    cli_release_stack(cli);
    g_clear_pointer(&cli->detected, g_ptr_array_unref);
    g_clear_pointer(&cli->config_file, g_free);
    g_clear_pointer(&cli->nights_file, g_free);
    g_clear_pointer(&cli->root, g_free);
    pb_clear(&cli->config);
}

gboolean
cli_has_state(const Cli *cli G_GNUC_UNUSED)
{
    g_autofree char *data = site_path("redis");

    return site_is_remote() || g_file_test(data, G_FILE_TEST_IS_DIR) || locks_taken(LOCK_RESIDENT);
}

gboolean
cli_is_working(const Cli *cli G_GNUC_UNUSED)
{
    return site_is_remote() || locks_taken(LOCK_WORKING);
}

/* The real path of its folder, so that two ways to name one file are equal. */
static char *
own_config_file(const Cli *cli)
{
    g_autofree char *path =
        g_canonicalize_filename(text_or(cli->config_file, CONFIG_FILE_NAME), cli->root);
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autofree char *real = realpath(folder, NULL);

    return g_build_filename(text_or(real, folder), name, NULL);
}

char *
cli_nights_file(const Cli *cli)
{
    return cli->nights_file != NULL ? g_strdup(cli->nights_file) : own_config_file(cli);
}

static Config *
load_beside_night(Cli *cli, const Config *in_force, const Night *night, GError **error)
{
    g_autofree char *file = own_config_file(cli);

    text_set(&cli->nights_file, text_or(night->config_file, file));
    cli->config_is_nights =
        config_yields_to_night(in_force, cli->nights_file, file, cli->config_file != NULL);
    if (cli->config_is_nights)
        return pb_copy(in_force);

    pb_autofree Config *config =
        config_load(cli->root, cli->config_file, in_force, cli->detected, error);

    if (config != NULL && !g_str_equal(file, cli->nights_file) &&
        !config_check_same_targets(in_force, config, file, error))
        return NULL;
    return g_steal_pointer(&config);
}

const Config *
cli_config(Cli *cli, GError **error)
{
    g_autoptr(Txn) txn = NULL;

    if (cli->config != NULL)
        return cli->config;
    if (cli_is_working(cli) && (txn = cli_read(cli, error)) == NULL)
        return NULL;
    g_clear_pointer(&cli->detected, g_ptr_array_unref);
    cli->detected = g_ptr_array_new_with_free_func(g_free);

    const Config *in_force = txn != NULL ? txn_get(txn, config, STORE_CURRENT) : NULL;
    const Night *night = in_force != NULL ? txn_get(txn, night, STORE_CURRENT) : NULL;

    cli->config = night_is_under_way(night)
                      ? load_beside_night(cli, in_force, night, error)
                      : config_load(cli->root, cli->config_file, in_force, cli->detected, error);
    return cli->config;
}

static ServiceStack *
open_stack(Cli *cli, GError **error)
{
    if (cli->stack == NULL)
        cli->stack = stack_open(error);
    return cli->stack;
}

Store *
cli_store(Cli *cli, GError **error)
{
    Store *store = open_stack(cli, error) != NULL ? stack_store(cli->stack, error) : NULL;

    if (store != NULL && !cli->mirrors_checked && stack_is_ours_and_idle(cli->stack)) {
        cli->mirrors_checked = TRUE;
        mirrors_repair(store, cli->config);
    }
    return store;
}

Txn *
cli_read(Cli *cli, GError **error)
{
    Store *store = cli_store(cli, error);

    return store != NULL ? txn_begin(store) : NULL;
}

Txn *
cli_read_existing(Cli *cli)
{
    return cli_has_state(cli) ? cli_read(cli, NULL) : NULL;
}

Commands *
cli_commands(Cli *cli, GError **error)
{
    return open_stack(cli, error) != NULL ? stack_commands(cli->stack, error) : NULL;
}

Reply *
cli_call(Cli *cli, const Command *command, GError **error)
{
    Commands *commands = cli_commands(cli, error);
    Command sent = *command;

    if (cli->config_is_nights)
        sent.config = NULL;
    if (commands == NULL || (sent.config != NULL && !config_save_detected(sent.config, error)))
        return NULL;
    return commands_call(commands, &sent, error);
}

void
cli_tell(Cli *cli, Command__Verb verb, const char *text)
{
    Commands *commands = cli_commands(cli, NULL);
    Command command = COMMAND__INIT;

    command.verb = verb;
    command.text = (char *)text;
    if (commands != NULL)
        commands_send(commands, &command, NULL, NULL);
}

const Task *
cli_find_task(Txn *txn, const char *id, GError **error)
{
    const Task *found = txn_get(txn, task, id);

    if (found != NULL || !txn_check(txn, error))
        return found;

    const GPtrArray *tasks = tasks_all(txn);
    g_autoptr(GPtrArray) ids = g_ptr_array_new_null_terminated(tasks->len + 1, NULL, TRUE);

    FOR_EACH (Task, task, tasks)
        g_ptr_array_add(ids, task->id);

    const char *meant = text_closest(id, (const char *const *)ids->pdata);

    if (meant != NULL)
        fail(error, ERROR_INVALID, "there is no task '%s'; did you mean '%s'?", id, meant);
    else
        fail(error, ERROR_INVALID, "there is no task '%s'; `nightshift status` lists them", id);
    return NULL;
}
