/*
 * A resource is something that only one run on the machine may use at a time, such as a device. A
 * run asks for one in two ways:
 *
 *   - its spec names it: it is acquired before the command starts, and released when the run ends;
 *   - a command runs `nightshift-hold NAME ...`: that connects to the run's socket and sends the
 * name, and has the resource until it disconnects.
 *
 * Each request waits in the machine-wide queue (resource_queue.c), and then for as long as
 * `busy_when` says that the user needs the resource. At its deadline, the first kind of request
 * ends the whole run; the second kind ends only the client's command.
 */
#include "sandbox/resources.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/list.h"
#include "base/site.h"
#include "base/text.h"
#include "process/process.h"
#include "sandbox/plan.h"
#include "sandbox/resource_queue.h"
#include "sandbox/sockets.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#define MOST_REQUESTS 64
#define BUSY_INTERVAL_MS (2 * SECOND_MS)
#define BUSY_TIMEOUT_MS (5 * SECOND_MS)
#define GRACE_MS (2 * SECOND_MS) /* for a client to end its command after the deadline */

typedef struct {
    const ResourceConfig *resource; /* NULL until a client has named it */
    Fd client;                      /* -1 for the spec's own */
    QueuePosition *position;
    gint64 busy_until;
    gint64 granted_at;
} ResourceRequest;

struct RunResources {
    const Config *config;
    GPtrArray *requests; /* the spec's own come first */
    Fd listener;
    const char *overdue;
    gboolean expired;
};

const ResourceConfig *
resources_find(const Config *config, const char *name)
{
    for (gsize i = 0; i < config->n_resources; i++)
        if (g_str_equal(config->resources[i]->name, name))
            return config->resources[i];
    return NULL;
}

gboolean
resources_are_offered(const SandboxPlace *place)
{
    return place->home != NULL && place->config->n_resources > 0;
}

static void
request_free(gpointer data)
{
    ResourceRequest *request = data;

    g_clear_pointer(&request->position, resource_queue_leave);
    if (request->client >= 0)
        close(request->client);
    g_free(request);
}

static void
add(RunResources *resources, const ResourceConfig *resource, Fd client)
{
    g_ptr_array_add(resources->requests,
                    g_memdup2(&(ResourceRequest){ resource, client }, sizeof(ResourceRequest)));
}

static gboolean
listen_for_requests(RunResources *resources, const SandboxPlace *place, GError **error)
{
    gboolean unconfined = place->config->sandbox->backend == SANDBOX_CONFIG__BACKEND__NONE;
    g_autofree char *init = unconfined ? site_program("init") : g_strdup(PLAN_INIT_AT);
    g_autofree char *folder = g_build_filename(place->control, RESOURCES_FOLDER, NULL);
    g_autofree char *program = g_build_filename(folder, SANDBOX_RESOURCE_PROGRAM, NULL);

    if (!files_make_folder(folder, error) || !files_remove(program, error))
        return FALSE;
    if (symlink(init, program) != 0)
        return fail_errno(error, "cannot create %s", program);
    resources->listener = sockets_listen(folder, RESOURCES_SOCKET, error);
    return resources->listener >= 0;
}

RunResources *
resources_new(const SandboxPlace *place, const char *const *names, GError **error)
{
    const Config *config = place->config;
    g_autoptr(RunResources) resources = g_new(RunResources, 1);

    *resources = (RunResources){ config, g_ptr_array_new_with_free_func(request_free), -1, "" };
    for (const char *const *name = names; name != NULL && *name != NULL; name++)
        if (resources_find(config, *name) == NULL) {
            fail(error, ERROR_INVALID, "there is no resource named %s", *name);
            return NULL;
        }
    /* Everyone takes them in the config's order, so no two runs can wait for each other. */
    for (gsize i = 0; names != NULL && i < config->n_resources; i++)
        if (g_strv_contains(names, config->resources[i]->name))
            add(resources, config->resources[i], -1);
    if (resources_are_offered(place) && !listen_for_requests(resources, place, error))
        return NULL;
    return g_steal_pointer(&resources);
}

void
resources_free(RunResources *resources)
{
    g_ptr_array_unref(resources->requests);
    if (resources->listener >= 0)
        close(resources->listener);
    g_free(resources);
}

/* FALSE once the client has gone, or has asked for something that does not exist. */
static gboolean
read_request(const RunResources *resources, ResourceRequest *request)
{
    char name[256] = "";
    gssize size = recv(request->client, name, sizeof name - 1, MSG_DONTWAIT);

    if (size < 0)
        return errno == EAGAIN;
    if (request->resource == NULL)
        request->resource = resources_find(resources->config, name);
    return size > 0 && request->resource != NULL;
}

static gboolean
user_is_using(ResourceRequest *request)
{
    const char *command = request->resource->busy_when;
    g_auto(ProcessResult) result = { 0 };

    if (command == NULL)
        return FALSE;
    if (clock_awake() < request->busy_until)
        return TRUE;

    ProcessSpec ask = { .argv = ARGV("sh", "-c", command), .timeout_ms = BUSY_TIMEOUT_MS };
    gboolean answered = process_run(&ask, &result, NULL) && !result.timed_out;

    request->busy_until = clock_awake() + BUSY_INTERVAL_MS;
    return !answered || result.status == 0;
}

/* This run's first granted request for the resource, or NULL. */
static const ResourceRequest *
find_granted(const RunResources *resources, const ResourceConfig *resource)
{
    FOR_EACH (ResourceRequest, request, resources->requests)
        if (request->resource == resource && request->granted_at > 0)
            return request;
    return NULL;
}

static gboolean
try_to_grant(const RunResources *resources, ResourceRequest *request, GError **error)
{
    const ResourceRequest *owner = find_granted(resources, request->resource);

    /* A check's script may ask again for what the check has already acquired. */
    if (owner == NULL || owner->client >= 0) {
        if (request->position == NULL)
            request->position = resource_queue_join(request->resource->name, error);
        if (request->position == NULL)
            return FALSE;
        if (!resource_queue_is_first(request->position) || user_is_using(request))
            return TRUE;
    }
    request->granted_at = clock_awake();
    if (request->client >= 0)
        sockets_send_start(request->client, NULL);
    return TRUE;
}

/* FALSE once the resource is released. */
static gboolean
enforce_deadline(RunResources *resources, const ResourceRequest *request)
{
    gint64 late_ms = clock_awake() - request->granted_at - request->resource->deadline_ms;

    if (late_ms < 0)
        return TRUE;
    resources->overdue = request->resource->name;
    if (request->client < 0) {
        resources->expired = TRUE;
        return TRUE;
    }
    shutdown(request->client, SHUT_WR);
    return late_ms < GRACE_MS;
}

/* Acquires the spec's resources one by one. Their deadlines all start when the last is granted. */
static gboolean
acquire_for_spec(RunResources *resources, gboolean *out_complete, GError **error)
{
    gboolean granted_one = FALSE;

    *out_complete = FALSE;
    FOR_EACH (ResourceRequest, request, resources->requests) {
        if (request->client >= 0 || request->granted_at > 0)
            continue;
        if (!try_to_grant(resources, request, error))
            return FALSE;
        if (request->granted_at == 0)
            return TRUE;
        granted_one = TRUE;
    }
    FOR_EACH (ResourceRequest, request, resources->requests)
        if (granted_one)
            request->granted_at = clock_awake();
    *out_complete = TRUE;
    return TRUE;
}

gboolean
resources_step(RunResources *resources, GError **error)
{
    gboolean running;

    if (!acquire_for_spec(resources, &running, error))
        return FALSE;
    for (Fd client; resources->listener >= 0 && resources->requests->len < MOST_REQUESTS &&
                    (client = accept4(resources->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
        add(resources, NULL, client);
    for (guint i = 0; running && i < resources->requests->len;) {
        ResourceRequest *request = resources->requests->pdata[i];
        gboolean is_open = (request->client < 0 || read_request(resources, request)) &&
                           (request->granted_at == 0 || enforce_deadline(resources, request));

        if (!is_open) {
            g_ptr_array_remove_index(resources->requests, i);
            continue;
        }
        if (request->resource != NULL && request->granted_at == 0 &&
            !try_to_grant(resources, request, error))
            return FALSE;
        i++;
    }
    return TRUE;
}

void
resources_describe(const RunResources *resources, SandboxProgress *progress)
{
    gint64 now = clock_awake();

    progress->waiting_for = progress->acquired = "";
    progress->acquired_ms = 0;
    progress->overdue = resources->overdue;
    FOR_EACH (ResourceRequest, request, resources->requests) {
        if (request->resource == NULL)
            continue;
        if (request->granted_at == 0) {
            /* A run that queues behind itself must not stop its own clock. */
            if (find_granted(resources, request->resource) == NULL)
                progress->waiting_for = text_or(progress->waiting_for, request->resource->name);
        } else if (now - request->granted_at >= progress->acquired_ms) {
            progress->acquired = request->resource->name;
            progress->acquired_ms = now - request->granted_at;
        }
    }
}

gboolean
resources_expired(const RunResources *resources)
{
    return resources->expired;
}
