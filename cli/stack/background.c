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

#include <sys/wait.h>

#define TIMEOUT_MS (40 * SECOND_MS)

static gboolean
is_resident_or_gone(gpointer pid)
{
    return locks_taken(LOCK_RESIDENT) || waitpid(GPOINTER_TO_INT(pid), NULL, WNOHANG) != 0;
}

gboolean
background_start(Cli *cli, GError **error)
{
    g_auto(Address) listen = { 0 };

    if (site_is_remote() || locks_taken(LOCK_RESIDENT))
        return TRUE;
    cli_release_stack(cli);
    if (!network_listen_address(&listen, error))
        return FALSE;

    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_auto(Fd) log = logs_open_for_service("supervisor", error);
    ProcessSpec spec = { .argv = cli->config_file != NULL
                                     ? ARGV(self, "--config", cli->config_file, "supervise")
                                     : ARGV(self, "supervise"),
                         .cwd = cli->root,
                         .out = log,
                         .err = log,
                         .group = PROCESS_OWN_SESSION,
                         .death_signal = PROCESS_OUTLIVES_US };
    GPid pid = log >= 0 ? process_start(&spec, error) : 0;

    if (pid == 0)
        return FALSE;
    wait_until(is_resident_or_gone, GINT_TO_POINTER(pid), TIMEOUT_MS);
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

gboolean
background_start_web(Cli *cli, GError **error)
{
    g_autofree char *web_flag = site_path(RESIDENT_WEB_FILE);

    if (!locks_open(error) || !g_file_set_contents(web_flag, "", 0, error) ||
        !background_start(cli, error))
        return FALSE;

    GPid resident = locks_owner(LOCK_RESIDENT);

    if (resident != 0)
        kill(resident, RESIDENT_WEB_SIGNAL);
    return TRUE;
}
