#include "stack/background.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "base/network.h"
#include "base/site.h"
#include "logs/logs.h"
#include "process/process.h"
#include "stack/locks.h"
#include "stack/resident.h"
#include "stack/wait.h"

#include <unistd.h>

#define TIMEOUT_MS (40 * SECOND_MS)
/* While this file is in the state folder, the dashboard is wanted. */
#define WEB_FILE "web.on"

/* Starts this program again with the hidden verb `supervise`. `part` may be NULL. */
static GPid
start_supervisor(const Cli *cli, const char *part, GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_auto(Fd) log = logs_open_for_service("supervisor", error);
    ProcessSpec spec = { .argv = cli->config_file != NULL
                                     ? ARGV(self, "--config", cli->config_file, "supervise", part)
                                     : ARGV(self, "supervise", part),
                         .cwd = cli->root,
                         .out = log,
                         .err = log,
                         .group = PROCESS_OWN_SESSION,
                         .death_signal = PROCESS_OUTLIVES_US };

    return log >= 0 ? process_start(&spec, error) : 0;
}

/* Sets the pid to 0 once that process has ended. */
static void
on_exit_of(GPid pid, int status G_GNUC_UNUSED, gpointer started)
{
    if (*(GPid *)started == pid)
        *(GPid *)started = 0;
}

static gboolean
is_resident_or_gone(gpointer pid)
{
    return locks_taken(LOCK_RESIDENT) || *(GPid *)pid == 0;
}

gboolean
background_start(Cli *cli, GError **error)
{
    static GPid pid;
    g_auto(Address) listen = { 0 };

    if (site_is_remote() || locks_taken(LOCK_RESIDENT))
        return TRUE;
    cli_release_stack(cli);
    if (!network_listen_address(&listen, error) || (pid = start_supervisor(cli, NULL, error)) == 0)
        return FALSE;
    g_child_watch_add(pid, on_exit_of, &pid);
    wait_until(is_resident_or_gone, &pid, TIMEOUT_MS);
    return locks_taken(LOCK_RESIDENT) ||
           fail(error, ERROR_FAILED, "the stack did not start; see `nightshift logs supervisor`");
}

static gboolean
has_unlocked(gpointer pid)
{
    return locks_owner(LOCK_STACK) != GPOINTER_TO_INT(pid);
}

gboolean
background_stop(Cli *cli, GError **error)
{
    GPid pid = locks_owner(LOCK_RESIDENT);

    cli_release_stack(cli);
    if (pid == 0 && (site_is_remote() || locks_taken(LOCK_RESIDENT)))
        return fail(error, ERROR_INVALID,
                    "this stack runs under Compose or systemd: stop it there, or use `pause`");
    if (pid == 0)
        return TRUE;
    kill(pid, SIGTERM);
    kill(pid, SIGCONT);
    return wait_until(has_unlocked, GINT_TO_POINTER(pid), TIMEOUT_MS) ||
           fail(error, ERROR_FAILED, "the stack (pid %d) does not stop", pid);
}

static gboolean
lock_handover(gpointer data G_GNUC_UNUSED)
{
    return locks_try(LOCK_HANDOVER);
}

gboolean
background_replace_idle(Cli *cli, gboolean restart, GError **error)
{
    if (!locks_open(error))
        return FALSE;
    wait_until(lock_handover, NULL, TIMEOUT_MS);

    /* A `run` that has yet to start its workers is not idle. */
    const gboolean is_idle =
        !cli_is_working(cli) && locks_taken(LOCK_RESIDENT) && !locks_taken(LOCK_RUN);
    const gboolean done =
        (!is_idle || background_stop(cli, error)) && (!restart || background_start(cli, error));

    locks_release(LOCK_HANDOVER);
    return done;
}

gboolean
background_wants_web(void)
{
    g_autofree char *flag = site_path(WEB_FILE);

    return access(flag, F_OK) == 0;
}

void
background_keep_web(const Cli *cli)
{
    static GPid pid;

    if (pid == 0 && background_wants_web() && !locks_taken(LOCK_WEB) &&
        (pid = start_supervisor(cli, "web", NULL)) != 0)
        g_child_watch_add(pid, on_exit_of, &pid);
}

static gboolean
web_has_stopped(gpointer data G_GNUC_UNUSED)
{
    return !locks_taken(LOCK_WEB);
}

gboolean
background_stop_web(GError **error)
{
    g_autofree char *flag = site_path(WEB_FILE);

    unlink(flag);

    const GPid pid = locks_owner(LOCK_WEB);

    if (pid == 0)
        return TRUE;
    kill(pid, SIGTERM);
    kill(pid, SIGCONT);
    return wait_until(web_has_stopped, NULL, TIMEOUT_MS) ||
           fail(error, ERROR_FAILED, "the dashboard (pid %d) does not stop", pid);
}

gboolean
background_start_web(Cli *cli, GError **error)
{
    g_autofree char *web_flag = site_path(WEB_FILE);

    if (!locks_open(error) || !g_file_set_contents(web_flag, "", 0, error) ||
        !background_start(cli, error))
        return FALSE;

    GPid resident = locks_owner(LOCK_RESIDENT);

    if (resident != 0)
        kill(resident, RESIDENT_WEB_SIGNAL);
    return TRUE;
}
