#include "base/clock.h"
#include "base/list.h"
#include "night/night.h"
#include "service.pb-c.h"
#include "stack/background.h"
#include "stack/locks.h"
#include "stack/resident.h"
#include "stack/wait.h"
#include "verb.h"

#define TIMEOUT_MS (30 * SECOND_MS)

typedef struct {
    const Cli *cli;
    Store *store;
    gint64 since; /* older Instance records are left from a stack that was killed */
} StackReadiness;

static gboolean
has_started(const GPtrArray *instances, const char *name, gint64 since)
{
    FOR_EACH (Instance, instance, instances)
        if (!instance->lost && instance->started_at >= since && g_str_equal(instance->name, name))
            return TRUE;
    return FALSE;
}

static gboolean
is_ready(gpointer data)
{
    const StackReadiness *readiness = data;
    g_autoptr(Txn) txn = txn_begin(readiness->store);
    const GPtrArray *instances = txn_all(txn, instance);

    return cli_is_working(readiness->cli) && has_started(instances, "agent", readiness->since) &&
           has_started(instances, "gate", readiness->since) &&
           has_started(instances, "heartbeat", readiness->since);
}

static gboolean
night_is_on(Store *store)
{
    g_autoptr(Txn) txn = txn_begin(store);
    const Night *night = txn_get(txn, night, STORE_CURRENT);

    return night != NULL && night->ended_at == 0;
}

static int
run(Cli *cli, char **arguments G_GNUC_UNUSED, GError **error)
{
    gboolean was_up = cli_is_working(cli);
    StackReadiness readiness = { cli, .since = was_up ? 0 : clock_now() };
    g_autoptr(GPtrArray) no_briefs = g_ptr_array_new();
    const Config *config = cli_config(cli, error);
    g_autofree char *config_file = cli_nights_file(cli);
    Night night = NIGHT__INIT;
    Command command = COMMAND__INIT;

    if (config == NULL || !night_prepare(cli, config, no_briefs, error) ||
        !background_replace_idle(cli, TRUE, error) ||
        (readiness.store = cli_store(cli, error)) == NULL)
        return EXIT_USAGE;
    night.stays_up = TRUE;
    night.config_file = config_file;
    command.night = &night;
    command.config = (Config *)config;
    command.verb =
        was_up && night_is_on(readiness.store) ? COMMAND__VERB__CONFIGURE : COMMAND__VERB__BEGIN;

    pb_autofree Reply *reply = cli_call(cli, &command, error);
    GPid resident = locks_owner(LOCK_RESIDENT);

    if (reply == NULL) {
        if (!was_up)
            background_stop(cli, NULL);
        return EXIT_USAGE;
    }
    if (!was_up && resident != 0)
        kill(resident, RESIDENT_WORK_SIGNAL);
    if (!wait_until(is_ready, &readiness, TIMEOUT_MS))
        return fail(error, ERROR_FAILED, "not every service started; see `nightshift status`");
    if (cli->json)
        output_json(json_pack("{sb si}", "up", TRUE, "pid", resident));
    else if (resident != 0 && resident == locks_owner(LOCK_RUN))
        output(STYLE_PLAIN,
               "Nightshift is already up under `run` (pid %d), but only until that night ends.\n",
               resident);
    else
        output(STYLE_PLAIN, "Nightshift is %sup. `add` gives it work, and `down` stops it.\n",
               was_up ? "already " : "");
    return EXIT_OK;
}

const CliVerb verb_up = {
    .name = "up",
    .summary = "Start working in the background",
    .example = "up",
    .group = VERB_WORK,
    .run = run,
};
