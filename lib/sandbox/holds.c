#include "sandbox/holds.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/list.h"
#include "base/site.h"
#include "base/text.h"
#include "process/process.h"
#include "sandbox/plan.h"
#include "sandbox/ticket.h"
#include "sandbox/wire.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#define MOST_HOLDS 64
#define BUSY_INTERVAL_MS (2 * SECOND_MS)
#define BUSY_TIMEOUT_MS (5 * SECOND_MS)
#define GRACE_MS (2 * SECOND_MS) /* for a holder to end its command after the deadline */

typedef struct {
    const ResourceConfig *resource; /* NULL until a client has named it */
    Fd client;                      /* -1 for the spec's own */
    Ticket *ticket;
    gint64 busy_until;
    gint64 granted_at;
} Hold;

struct Holds {
    const Config *config;
    GPtrArray *all; /* the spec's own come first */
    Fd listener;
    const char *overdue;
    gboolean ran_out;
};

const ResourceConfig *
holds_find_resource(const Config *config, const char *name)
{
    for (gsize i = 0; i < config->n_resources; i++)
        if (g_str_equal(config->resources[i]->name, name))
            return config->resources[i];
    return NULL;
}

static void
hold_free(gpointer data)
{
    Hold *hold = data;

    g_clear_pointer(&hold->ticket, ticket_free);
    if (hold->client >= 0)
        close(hold->client);
    g_free(hold);
}

static void
add(Holds *holds, const ResourceConfig *resource, Fd client)
{
    g_ptr_array_add(holds->all, g_memdup2(&(Hold){ resource, client }, sizeof(Hold)));
}

static gboolean
open_to_commands(Holds *holds, const SandboxPlace *place, GError **error)
{
    gboolean unconfined = place->config->sandbox->backend == SANDBOX_CONFIG__BACKEND__NONE;
    g_autofree char *init = unconfined ? site_program("init") : g_strdup(PLAN_INIT_AT);
    g_autofree char *folder = g_build_filename(place->control, HOLDS_FOLDER, NULL);
    g_autofree char *program = g_build_filename(folder, SANDBOX_HOLD_PROGRAM, NULL);

    if (!files_make_folder(folder, error) || !files_remove(program, error))
        return FALSE;
    if (symlink(init, program) != 0)
        return fail_errno(error, "cannot create %s", program);
    holds->listener = wire_listen(folder, HOLDS_SOCKET, error);
    return holds->listener >= 0;
}

Holds *
holds_new(const SandboxPlace *place, const char *const *names, GError **error)
{
    const Config *config = place->config;
    g_autoptr(Holds) holds = g_new(Holds, 1);

    *holds = (Holds){ config, g_ptr_array_new_with_free_func(hold_free), -1, "" };
    for (const char *const *name = names; name != NULL && *name != NULL; name++)
        if (holds_find_resource(config, *name) == NULL) {
            fail(error, ERROR_INVALID, "there is no resource named %s", *name);
            return NULL;
        }
    /* Everyone takes them in the config's order, so no two runs can wait for each other. */
    for (gsize i = 0; names != NULL && i < config->n_resources; i++)
        if (g_strv_contains(names, config->resources[i]->name))
            add(holds, config->resources[i], -1);
    if (place->home != NULL && config->n_resources > 0 && !open_to_commands(holds, place, error))
        return NULL;
    return g_steal_pointer(&holds);
}

void
holds_free(Holds *holds)
{
    g_ptr_array_unref(holds->all);
    if (holds->listener >= 0)
        close(holds->listener);
    g_free(holds);
}

/* FALSE once the client has gone, or has asked for something that does not exist. */
static gboolean
hear(const Holds *holds, Hold *hold)
{
    char said[256] = "";
    gssize size = recv(hold->client, said, sizeof said - 1, MSG_DONTWAIT);

    if (size < 0)
        return errno == EAGAIN;
    if (hold->resource == NULL)
        hold->resource = holds_find_resource(holds->config, said);
    return size > 0 && hold->resource != NULL;
}

static gboolean
user_is_on_it(Hold *hold)
{
    const char *command = hold->resource->busy_when;
    g_auto(ProcessResult) result = { 0 };

    if (command == NULL)
        return FALSE;
    if (clock_monotonic() < hold->busy_until)
        return TRUE;

    ProcessSpec ask = { .argv = ARGV("sh", "-c", command), .timeout_ms = BUSY_TIMEOUT_MS };
    gboolean answered = process_run(&ask, &result, NULL) && !result.timed_out;

    hold->busy_until = clock_monotonic() + BUSY_INTERVAL_MS;
    return !answered || result.status == 0;
}

/* The first of this run's that has the resource, or NULL. */
static const Hold *
find_holder(const Holds *holds, const ResourceConfig *resource)
{
    FOR_EACH (Hold, hold, holds->all)
        if (hold->resource == resource && hold->granted_at > 0)
            return hold;
    return NULL;
}

static gboolean
try_to_grant(const Holds *holds, Hold *hold, GError **error)
{
    const Hold *holder = find_holder(holds, hold->resource);

    /* A check's script may ask again for what the check already holds. */
    if (holder == NULL || holder->client >= 0) {
        if (hold->ticket == NULL)
            hold->ticket = ticket_take(hold->resource->name, error);
        if (hold->ticket == NULL)
            return FALSE;
        if (!ticket_is_first(hold->ticket) || user_is_on_it(hold))
            return TRUE;
    }
    hold->granted_at = clock_monotonic();
    if (hold->client >= 0)
        wire_send_start(hold->client, NULL);
    return TRUE;
}

/* FALSE once the hold is over. */
static gboolean
enforce_deadline(Holds *holds, const Hold *hold)
{
    gint64 late_ms = clock_monotonic() - hold->granted_at - hold->resource->deadline_ms;

    if (late_ms < 0)
        return TRUE;
    holds->overdue = hold->resource->name;
    if (hold->client < 0) {
        holds->ran_out = TRUE;
        return TRUE;
    }
    shutdown(hold->client, SHUT_WR);
    return late_ms < GRACE_MS;
}

/* The spec's own start their time together, when the last is granted and the command starts. */
static gboolean
gather_own(Holds *holds, gboolean *out_complete, GError **error)
{
    gboolean granted_one = FALSE;

    *out_complete = FALSE;
    FOR_EACH (Hold, hold, holds->all) {
        if (hold->client >= 0 || hold->granted_at > 0)
            continue;
        if (!try_to_grant(holds, hold, error))
            return FALSE;
        if (hold->granted_at == 0)
            return TRUE;
        granted_one = TRUE;
    }
    FOR_EACH (Hold, hold, holds->all)
        if (granted_one)
            hold->granted_at = clock_monotonic();
    *out_complete = TRUE;
    return TRUE;
}

gboolean
holds_step(Holds *holds, GError **error)
{
    gboolean running;

    if (!gather_own(holds, &running, error))
        return FALSE;
    for (Fd client; holds->listener >= 0 && holds->all->len < MOST_HOLDS &&
                    (client = accept4(holds->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
        add(holds, NULL, client);
    for (guint i = 0; running && i < holds->all->len;) {
        Hold *hold = holds->all->pdata[i];
        gboolean lasts = (hold->client < 0 || hear(holds, hold)) &&
                         (hold->granted_at == 0 || enforce_deadline(holds, hold));

        if (!lasts) {
            g_ptr_array_remove_index(holds->all, i);
            continue;
        }
        if (hold->resource != NULL && hold->granted_at == 0 && !try_to_grant(holds, hold, error))
            return FALSE;
        i++;
    }
    return TRUE;
}

void
holds_describe(const Holds *holds, SandboxPulse *pulse)
{
    gint64 now = clock_monotonic();

    pulse->waiting_for = pulse->holding = "";
    pulse->held_ms = 0;
    pulse->overdue = holds->overdue;
    FOR_EACH (Hold, hold, holds->all) {
        if (hold->resource == NULL)
            continue;
        if (hold->granted_at == 0) {
            /* A run that queues behind itself must not stop its own clock. */
            if (find_holder(holds, hold->resource) == NULL)
                pulse->waiting_for = text_or(pulse->waiting_for, hold->resource->name);
        } else if (now - hold->granted_at >= pulse->held_ms) {
            pulse->holding = hold->resource->name;
            pulse->held_ms = now - hold->granted_at;
        }
    }
}

gboolean
holds_ran_out(const Holds *holds)
{
    return holds->ran_out;
}
