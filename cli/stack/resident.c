#include "stack/resident.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "base/site.h"
#include "config/load.h"
#include "output.h"
#include "process/process.h"
#include "repair/mirror_repair.h"
#include "stack/background.h"
#include "stack/locks.h"
#include "stack/stack.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char *path;      /* NULL while the config file is not followed */
    char *loaded;    /* the text that was last loaded */
    char *seen;      /* the text a second ago */
    gboolean is_new; /* reload_catch_up() has not succeeded yet */
} ConfigReload;

struct Resident {
    Cli *cli;
    Supervisor *supervisor;
    Store *store;
    Bus *bus;
    ConfigReload reload;
    gboolean starts_optional, working;
    guint ticker, web_signal, work_signal;
    int awake; /* the machine stays awake while this is open */
    GPid inhibitor;
};

/* Forces a reload if the file was edited after the last night began, but before we started. */
static void
reload_catch_up(ConfigReload *reload, Store *store)
{
    g_autoptr(Txn) txn = txn_begin(store);
    const Night *night = txn_get(txn, night, STORE_CURRENT);
    struct stat file;

    reload->is_new = !txn_check(txn, NULL);
    if (stat(reload->path, &file) == 0 &&
        (night == NULL ||
         file.st_mtim.tv_sec * SECOND_MS + file.st_mtim.tv_nsec / 1000000 > night->started_at))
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

/*
 * When the config file's text has changed and then stayed the same for a second, it is loaded and
 * sent to the board, which alone puts it in force. If loading fails or the board refuses it, the
 * reason is sent instead: the board opens an alert, and the last good config stays.
 */
static void
reload_check(ConfigReload *reload, Cli *cli, Store *store)
{
    g_autofree char *before = reload->seen;

    if (reload->is_new)
        reload_catch_up(reload, store);
    reload->seen = files_read(reload->path);
    /* Wait until two reads agree, or we might catch an editor half-way through saving. */
    if (reload->seen == NULL || g_strcmp0(reload->seen, before) != 0 ||
        g_strcmp0(reload->seen, reload->loaded) == 0 || !send_config(cli))
        return;
    g_free(reload->loaded);
    reload->loaded = g_steal_pointer(&before);
}

/* Starts the dashboard if `web` asked for it, and the forge if the config has GitHub. */
static gboolean
start_optional_services(gpointer data)
{
    Resident *resident = data;
    g_autoptr(Txn) txn = txn_begin(resident->store);
    const Config *config = resident->working ? txn_get(txn, config, STORE_CURRENT) : NULL;

    background_keep_web(resident->cli);
    if (config != NULL && config->github != NULL)
        supervisor_keep(resident->supervisor, "forge", NULL);
    return G_SOURCE_CONTINUE;
}

static gboolean
on_tick(gpointer data)
{
    Resident *resident = data;

    supervisor_probe(resident->supervisor, resident->store, resident->bus);

    const char *restarted = supervisor_take_restarted(resident->supervisor);

    /* Services notice each other's deaths, but nobody else sees Redis or the bus restart. */
    if (restarted != NULL)
        cli_tell(resident->cli, COMMAND__VERB__REVIVED, restarted);
    if (resident->starts_optional)
        start_optional_services(resident);
    if (resident->reload.path != NULL)
        reload_check(&resident->reload, resident->cli, resident->store);
    return G_SOURCE_CONTINUE;
}

static gboolean
on_work_signal(gpointer resident)
{
    g_autoptr(GError) error = NULL;

    if (!resident_start_workers(resident, &error))
        output_note("%s", error->message);
    resident_follow_config(resident);
    return G_SOURCE_CONTINUE;
}

static Resident *
start_monitoring(Cli *cli, GError **error)
{
    Bus *bus = stack_bus(cli->stack, error);

    if (bus == NULL)
        return NULL;

    Resident *resident = g_new(Resident, 1);

    *resident = (Resident){ cli, stack_supervisor(cli->stack), store_new(), bus, .awake = -1 };
    resident->ticker = g_timeout_add(SECOND_MS, on_tick, resident);
    return resident;
}

Resident *
resident_new(Cli *cli, GError **error)
{
    Resident *resident = cli_commands(cli, error) != NULL ? start_monitoring(cli, error) : NULL;

    if (resident == NULL)
        return NULL;
    resident->starts_optional = TRUE;
    resident->web_signal =
        g_unix_signal_add(RESIDENT_WEB_SIGNAL, start_optional_services, resident);
    resident->work_signal = g_unix_signal_add(RESIDENT_WORK_SIGNAL, on_work_signal, resident);
    locks_try(LOCK_RESIDENT);
    start_optional_services(resident);
    return resident;
}

Resident *
resident_new_serving(Cli *cli, const char *service, GError **error)
{
    cli->stack = stack_open_shared(error);
    if (cli->stack != NULL && g_str_equal(service, "gate") && cli_store(cli, NULL) != NULL)
        mirrors_repair(cli_store(cli, NULL), NULL);
    if (cli->stack == NULL || !supervisor_keep(stack_supervisor(cli->stack), service, error))
        return NULL;
    return start_monitoring(cli, error);
}

void
resident_free(Resident *resident)
{
    g_source_remove(resident->ticker);
    g_clear_handle_id(&resident->web_signal, g_source_remove);
    g_clear_handle_id(&resident->work_signal, g_source_remove);
    signal(RESIDENT_WEB_SIGNAL, SIG_IGN); /* One may be on its way, and would kill us. */
    signal(RESIDENT_WORK_SIGNAL, SIG_IGN);
    g_free(resident->reload.path);
    g_free(resident->reload.loaded);
    g_free(resident->reload.seen);
    if (resident->awake >= 0)
        close(resident->awake);
    if (resident->inhibitor != 0)
        process_wait(resident->inhibitor, SECOND_MS, NULL);
    store_free(resident->store);
    g_free(resident);
}

/* Where there is no systemd-inhibit, or it is refused, the night goes on without. */
static void
keep_awake(Resident *resident)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    resident->inhibitor = process_start(
        &(ProcessSpec){ .argv = ARGV("systemd-inhibit", "--what=sleep:idle", "--who=Nightshift",
                                     "--why=Working on tasks", "cat"),
                        .in = ends[0],
                        .group = PROCESS_OWN_SESSION },
        NULL);
    close(ends[0]);
    resident->awake = ends[1];
}

gboolean
resident_start_workers(Resident *resident, GError **error)
{
    static const char *const workers[] = { "gate", "agent", "heartbeat" };

    if (resident->working)
        return TRUE;
    for (gsize i = 0; i < G_N_ELEMENTS(workers); i++)
        if (!supervisor_keep(resident->supervisor, workers[i], error))
            return FALSE;
    resident->working = TRUE;
    keep_awake(resident);
    start_optional_services(resident);
    locks_try(LOCK_WORKING);
    return TRUE;
}

gboolean
resident_is_working(const Resident *resident)
{
    return resident->working;
}

void
resident_follow_config(Resident *resident)
{
    const Cli *cli = resident->cli;
    ConfigReload *reload = &resident->reload;

    if (reload->path != NULL)
        return;
    reload->path = cli->config_file != NULL ? g_strdup(cli->config_file)
                                            : g_build_filename(cli->root, CONFIG_FILE_NAME, NULL);
    reload->loaded = files_read(reload->path);
    reload->is_new = TRUE;
}

static gboolean
raise_flag(gpointer flag)
{
    *(gboolean *)flag = TRUE;
    return G_SOURCE_CONTINUE;
}

void
resident_run_until_signal(void)
{
    static gboolean stop;

    /* The handlers are never removed, so that a second signal cannot cut the shutdown short. */
    g_unix_signal_add(SIGTERM, raise_flag, &stop);
    g_unix_signal_add(SIGINT, raise_flag, &stop);
    while (!stop)
        g_main_context_iteration(NULL, TRUE);
}
