#include "stack/resident.h"

#include "base/clock.h"
#include "base/site.h"
#include "output.h"
#include "process/process.h"
#include "stack/locks.h"
#include "stack/reload.h"
#include "stack/stack.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <unistd.h>

struct Resident {
    Cli *cli;
    Supervisor *supervisor;
    Store *store;
    Bus *bus;
    ConfigReload *reload;
    gboolean starts_optional, working;
    guint ticker, web_signal, work_signal;
    int awake; /* the machine stays awake while this is open */
    GPid inhibitor;
};

/* Starts the dashboard if `web` asked for it, and the forge if the config has GitHub. */
static gboolean
start_optional_services(gpointer data)
{
    Resident *resident = data;
    g_autofree char *web_flag = site_path(RESIDENT_WEB_FILE);
    g_autoptr(Txn) txn = txn_begin(resident->store);
    const Config *config = resident->working ? txn_get(txn, config, STORE_CURRENT) : NULL;

    if (access(web_flag, F_OK) == 0)
        supervisor_keep(resident->supervisor, "web", NULL);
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
    if (resident->reload != NULL)
        reload_check(resident->reload, resident->store);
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
    g_clear_pointer(&resident->reload, reload_free);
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

void
resident_follow_config(Resident *resident)
{
    if (resident->reload == NULL)
        resident->reload = reload_new(resident->cli);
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
