#include "base/files.h"
#include "base/list.h"
#include "base/site.h"
#include "base/text.h"
#include "logs/logs.h"
#include "stack/child.h"
#include "stack/resident.h"
#include "store/instances.h"
#include "verb.h"

#include <stdio.h>
#include <sys/file.h>

#define RELAY_EVERY_MS 250
#define RELAY_SIZE (1 << 20)
#define BUS_TIMEOUT_MS 2000

typedef struct {
    const char *service;
    gint64 offset;
} LogRelay;

static gboolean only_check;

static const GOptionEntry options[] = {
    { "check", 0, 0, G_OPTION_ARG_NONE, &only_check, "Only exit with 0 if it is healthy here" },
    G_OPTION_ENTRY_NULL,
};

static gboolean
is_healthy(const char *service)
{
    g_autoptr(Store) store = store_new();
    g_autoptr(Txn) txn = txn_begin(store);

    if (g_str_equal(service, "bus")) {
        g_autoptr(Bus) bus = bus_open(NULL);

        return bus != NULL && bus_await(bus, BUS_TIMEOUT_MS);
    }

    const GPtrArray *instances = txn_all(txn, instance);

    FOR_EACH (Instance, instance, instances)
        if (g_str_equal(instance->name, service) &&
            g_str_equal(instance->host, g_get_host_name()) && !instance->lost &&
            !instances_has_died(instance))
            return TRUE;
    return g_str_equal(service, "redis") && txn_check(txn, NULL);
}

/* So that `docker compose logs` and the journal have what `nightshift logs` has. */
static gboolean
relay_log(gpointer data)
{
    LogRelay *relay = data;
    g_autofree char *text = logs_read(LOGS_SERVICE, relay->service, &relay->offset, RELAY_SIZE);

    output(STYLE_PLAIN, "%s", text != NULL ? text : "");
    fflush(stdout);
    return G_SOURCE_CONTINUE;
}

/* Compose mounts every repository at /repo, where one would carry on with another's tasks. */
static gboolean
check_same_repository(GError **error)
{
    const char *now = g_getenv("NIGHTSHIFT_REPO");
    g_autofree char *path = site_path("served-for");

    if (text_is_empty(now))
        return TRUE;

    g_autofree char *before = files_read(path);

    if (before == NULL)
        return g_file_set_contents(path, now, -1, error);
    return g_str_equal(before, now) ||
           fail(error, ERROR_INVALID,
                "this state holds the tasks of %s, and NIGHTSHIFT_REPO is %s; give each "
                "repository a COMPOSE_PROJECT_NAME of its own, or remove %s if it has only moved",
                before, now, path);
}

/* A second Redis would take over the first one's socket, and write into its files. */
static Fd
claim_store(GError **error)
{
    g_autofree char *path = site_path("redis.lock");
    g_autoptr(GError) problem = NULL;

    if (!files_make_folder(site_state(), error) || !check_same_repository(error))
        return -1;

    Fd lock = files_lock(path, LOCK_EX | LOCK_NB, &problem);

    if (error_is(problem, ERROR_CONFLICT))
        fail(error, ERROR_INVALID, "Redis is already being served from %s", site_state());
    else if (problem != NULL)
        g_propagate_error(error, g_steal_pointer(&problem));
    return lock;
}

static int
run(Cli *cli, char **arguments, GError **error)
{
    LogRelay relay = { arguments[0], -1 };

    if (!g_strv_contains(child_names, relay.service))
        return fail(error, ERROR_INVALID, "there is no service '%s'", relay.service);
    /* A runner on another machine has a state folder and no repository. */
    if (!cli_open(cli, site_state() == NULL ? error : NULL) && site_state() == NULL)
        return EXIT_USAGE;
    if (only_check)
        return is_healthy(relay.service) ? EXIT_OK : EXIT_INCOMPLETE;

    g_auto(Fd) store_lock = -1;

    if (g_str_equal(relay.service, "redis") && (store_lock = claim_store(error)) < 0)
        return EXIT_INCOMPLETE;
    g_free(logs_read(LOGS_SERVICE, relay.service, &relay.offset, 1));
    relay.offset = MAX(relay.offset, 0);

    g_autoptr(Resident) resident = resident_new_serving(cli, relay.service, error);

    if (resident == NULL)
        return EXIT_INCOMPLETE;
    if (g_str_equal(relay.service, "board") && cli->root != NULL)
        resident_follow_config(resident);

    guint relayer = g_timeout_add(RELAY_EVERY_MS, relay_log, &relay);

    resident_run_until_signal();
    g_source_remove(relayer);
    return EXIT_OK;
}

const CliVerb verb_serve = {
    .name = "serve",
    .arguments = "SERVICE",
    .summary = "Keep one service running in the foreground: for Compose, systemd and runners",
    .example = "serve agent",
    .group = VERB_SET_UP,
    .min_arguments = 1,
    .max_arguments = 1,
    .options = options,
    .needs_no_repository = TRUE,
    .run = run,
};
