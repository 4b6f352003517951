#include "stack/child.h"

#include "base/backoff.h"
#include "base/error.h"
#include "base/files.h"
#include "base/network.h"
#include "base/site.h"
#include "logs/logs.h"
#include "process/process.h"
#include "repair/store_repair.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define HEALTHY_LIFE_MS (2 * SECOND_MS)
#define FIRST_PAUSE_MS 25
#define LONGEST_PAUSE_MS 1600

const char *const child_names[] = { "redis",     "bus", "board", "agent", "gate",
                                    "heartbeat", "web", "forge", NULL };

static gboolean launch(SupervisedChild *child, GError **error);

static const char base_settings[] = {
#include "stack/redis.conf.inc"
};

/* What a compaction that was killed half-way left behind. */
static void
remove_leftovers(const char *folder)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);

    for (const char *name; files != NULL && (name = g_dir_read_name(files)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        if (g_str_has_prefix(name, "temp-"))
            unlink(path);
    }
}

static char *
compose_settings(GError **error)
{
    g_auto(Address) listen = { 0 };

    if (!network_listen_address(&listen, error))
        return NULL;
    if (listen.host == NULL)
        return g_strdup(base_settings);
    return g_strdup_printf("%sbind %s\nport %d\nrequirepass %s\n", base_settings, listen.host,
                           listen.port, listen.password);
}

/* The private Redis. `spec` gives its descriptors and its group. Returns its pid, or 0. */
static GPid
start_redis(ProcessSpec spec, GError **error)
{
    g_autofree char *folder = site_path("redis");
    g_autofree char *program = g_find_program_in_path("redis-server");
    g_autofree char *settings = compose_settings(error);

    if (settings == NULL)
        return 0;
    if (program == NULL)
        return fail(error, ERROR_FAILED, "redis-server is not installed; install that package");
    if (!files_make_folder(folder, error))
        return 0;

    /* Through its input, so that no password is in the process list. */
    g_auto(Fd) in = files_in_memory(settings, strlen(settings));

    if (in < 0)
        return fail_errno(error, "cannot configure Redis");
    remove_leftovers(folder);
    spec.argv = ARGV(program, "-");
    spec.cwd = folder;
    spec.in = in;
    return process_start(&spec, error);
}

static void
record_pid(const SupervisedChild *child)
{
    g_autofree char *path = site_path("%s.pid", child->name);
    g_autofree char *text = g_strdup_printf("%d\n", child->pid);

    if (g_str_equal(child->name, "redis") || g_str_equal(child->name, "bus"))
        g_file_set_contents_full(path, text, -1,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                 0600, NULL);
}

GPid
child_recorded_pid(const char *name)
{
    g_autofree char *path = site_path("%s.pid", name);
    g_autofree char *text = files_read(path);

    return text != NULL ? (GPid)strtol(text, NULL, 10) : 0;
}

static gboolean restart(gpointer data);

static void
restart_soon(SupervisedChild *child)
{
    gboolean was_quick = clock_monotonic() - child->started_at < HEALTHY_LIFE_MS;

    child->quick_deaths = was_quick ? child->quick_deaths + 1 : 0;
    child->restart = g_timeout_add(
        backoff_delay(FIRST_PAUSE_MS, child->quick_deaths, LONGEST_PAUSE_MS), restart, child);
}

static gboolean
restart(gpointer data)
{
    SupervisedChild *child = data;

    child->restart = 0;
    if (!child->stopping && !launch(child, NULL))
        restart_soon(child);
    return G_SOURCE_REMOVE;
}

static void
on_exit_of(GPid pid, int status, gpointer data)
{
    SupervisedChild *child = data;
    g_autoptr(GError) how = NULL;

    kill(-pid, SIGKILL); /* Redis forks to compact its file. */
    child->pid = 0;
    if (child->stopping)
        return;

    g_auto(Fd) log = logs_open_for_service(child->name, NULL);

    child->restarted = TRUE;
    g_spawn_check_wait_status(status, &how);
    dprintf(log, "pid %d ended (%s); starting it again\n", pid, how ? how->message : "exit 0");
    restart_soon(child);
}

static gboolean
launch(SupervisedChild *child, GError **error)
{
    g_autofree char *program = site_program(child->name);
    /* On a full disk there may be no log, and the night should still recover. */
    g_auto(Fd) log = logs_open_for_service(child->name, NULL);
    /* In its own session, so that Ctrl-C reaches only us. */
    ProcessSpec spec = {
        .argv = ARGV(program), .out = log, .err = log, .group = PROCESS_OWN_SESSION
    };

    child->started_at = clock_monotonic();
    child->seen_healthy = FALSE;
    child->unhealthy_s = 0;
    child->pid =
        g_str_equal(child->name, "redis") ? start_redis(spec, error) : process_start(&spec, error);
    if (child->pid == 0)
        return FALSE;
    g_child_watch_add(child->pid, on_exit_of, child);
    record_pid(child);
    return TRUE;
}

SupervisedChild *
child_start(const char *name, GError **error)
{
    SupervisedChild *child = g_new0(SupervisedChild, 1);

    child->name = g_strdup(name);
    /* Not on a restart: a store that goes back in time would confuse the running services. */
    if ((g_str_equal(name, "redis") && !store_repair(error)) || !launch(child, error))
        g_clear_pointer(&child, child_free);
    return child;
}

void
child_signal(SupervisedChild *child, int signal)
{
    if (child->pid != 0)
        kill(-child->pid, signal);
}

void
child_free(SupervisedChild *child)
{
    child->stopping = TRUE;
    child_signal(child, SIGKILL);
    while (child->pid != 0)
        g_main_context_iteration(NULL, TRUE);
    g_clear_handle_id(&child->restart, g_source_remove);
    g_free(child->name);
    g_free(child);
}
