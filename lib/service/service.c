/*
 * The loop that all services share. A service registers in the store, then ticks once a second: it
 * sends its heartbeat, reads the events that the bus did not bring, and takes a step. An event or
 * service_wake() adds a step in between.
 *
 * Before each step come the config, the leader's lease and the queued writes of service_deliver(),
 * which go in order and are retried while Redis is down. A service that the store has fenced exits
 * at once, since another has taken over its work.
 */
#include "service/service.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "base/site.h"
#include "base/text.h"
#include "client/feed.h"
#include "service/peers.h"
#include "store/instances.h"

#include <glib-unix.h>
#include <locale.h>
#include <malloc.h>
#include <unistd.h>

#define JOIN_RETRY_MS 20
#define BUS_TIMEOUT_MS 500

typedef struct {
    TxnChange change;
    gpointer data;
    GDestroyNotify then;
} QueuedWrite;

struct Service {
    const ServiceClass *class;
    gpointer state;
    char *id;
    Store *store;
    Bus *bus;
    Feed *feed;
    Commands *commands;
    Jobs *jobs;
    Peers peers;
    Config *config;
    GQueue deliveries;
    guint step_source;
    guint64 first_sequence, ticks;
    guint beats_missed;
    gboolean config_is_current, elected, delivering, stopping;
    char *last_error;
};

Store *
service_store(Service *service)
{
    return service->store;
}

Bus *
service_bus(Service *service)
{
    return service->bus;
}

Jobs *
service_jobs(Service *service)
{
    return service->jobs;
}

Commands *
service_commands(Service *service)
{
    return service->commands;
}

const char *
service_id(const Service *service)
{
    return service->id;
}

const Config *
service_config(const Service *service)
{
    return service->config;
}

guint64
service_first_sequence(const Service *service)
{
    return service->first_sequence;
}

gboolean
service_leads(const Service *service)
{
    return service->elected || !service->class->has_one_leader;
}

guint64
service_ticks(const Service *service)
{
    return service->ticks;
}

guint
service_beats_missed(const Service *service)
{
    return service->beats_missed;
}

/* Logs an error only if it differs from the last, since every step may hit the same one. */
static void
log_error(Service *service, const GError *error)
{
    if (g_strcmp0(service->last_error, error->message) != 0)
        g_warning("%s", error->message);
    text_set(&service->last_error, error->message);
    if (error_is(error, ERROR_FENCED))
        _exit(1); /* Our work is someone else's by now. The jobs go with us. */
}

gboolean
service_transact(Service *service, TxnChange change, gpointer data)
{
    g_autoptr(GError) error = NULL;

    if (store_transact(service->store, change, data, &error))
        return TRUE;
    log_error(service, error);
    return FALSE;
}

static void
end_delivery(Service *service)
{
    g_autofree QueuedWrite *delivery = g_queue_pop_head(&service->deliveries);

    if (delivery->then != NULL)
        delivery->then(delivery->data);
}

static void
flush_deliveries(Service *service)
{
    if (service->delivering)
        return;
    service->delivering = TRUE;
    for (const QueuedWrite *next; (next = g_queue_peek_head(&service->deliveries)) != NULL;) {
        g_autoptr(GError) error = NULL;

        if (!store_transact(service->store, next->change, next->data, &error))
            log_error(service, error);
        if (error_is(error, ERROR_UNAVAILABLE) || error_is(error, ERROR_CONFLICT))
            break;
        end_delivery(service);
    }
    service->delivering = FALSE;
}

void
service_deliver(Service *service, TxnChange change, gpointer data, GDestroyNotify then)
{
    g_queue_push_tail(&service->deliveries,
                      g_memdup2(&(QueuedWrite){ change, data, then }, sizeof(QueuedWrite)));
    flush_deliveries(service);
    service_wake(service);
}

static gboolean
take_leadership(Txn *txn, gpointer data, GError **error)
{
    const char *name = ((Service *)data)->class->name;
    const Lease *current = txn_get(txn, lease, name);
    pb_autofree Lease *lease = NULL;

    if (lease_is_mine(txn, current))
        return TRUE;
    if (!lease_is_free(txn, current))
        return fail(error, ERROR_UNAVAILABLE, "standing by: %s leads", current->holder);
    lease_take(txn, &lease);
    txn_put(txn, name, lease);
    return TRUE;
}

static void
read_config(Service *service)
{
    g_autoptr(Txn) txn = txn_begin(service->store);
    const Config *config = txn_get(txn, config, STORE_CURRENT);

    service->config_is_current = config != NULL;
    if (config != NULL)
        pb_set_message(&service->config, config);
}

static gboolean
take_step(gpointer data)
{
    Service *service = data;

    service->step_source = 0;
    if (!service->config_is_current)
        read_config(service);
    if (!service_leads(service))
        service->elected = service_transact(service, take_leadership, service);
    flush_deliveries(service);
    if (service->config != NULL && service_leads(service))
        service->class->step(service->state);
    return G_SOURCE_REMOVE;
}

void
service_wake(Service *service)
{
    /* At idle priority, so that a burst of news makes one step. The tick forces one regardless. */
    if (service->step_source == 0)
        service->step_source = g_idle_add(take_step, service);
}

static void
on_event(gpointer data, const Event *event)
{
    Service *service = data;
    gboolean new_config = event_is(event, EVENT_CONFIG);

    if (new_config)
        read_config(service);
    if (service->class->hear == NULL || service->class->hear(service->state, event) || new_config)
        service_wake(service);
}

static void
on_commit(gpointer data, const Event *event)
{
    Service *service = data;
    const Transition *step = event->transition;

    if (step != NULL)
        g_message("%s: %s → %s %s", event->subject, pb_enum_name(task__state, step->from),
                  pb_enum_name(task__state, step->to), event->message);
    else
        g_message("%s %s: %s", event->kind, event->subject, event->message);
    bus_publish(service->bus, event);
}

static gboolean
on_tick(gpointer data)
{
    Service *service = data;
    g_autoptr(GError) error = NULL;

    service->ticks++;
    clock_awake(); /* It keeps time only if it is read every second. */
    jobs_tick(service->jobs);
    bus_ping(service->bus);
    if (peers_beat(&service->peers, service->store, &error)) {
        service->beats_missed = 0;
    } else {
        service->beats_missed++;
        log_error(service, error);
    }
    feed_catch_up(service->feed);
    g_clear_handle_id(&service->step_source, g_source_remove);
    take_step(service);
    malloc_trim(0); /* Or a service would stay as large as its largest transaction made it. */
    return G_SOURCE_CONTINUE;
}

static gboolean
on_stop_signal(gpointer service)
{
    ((Service *)service)->stopping = TRUE;
    return G_SOURCE_CONTINUE;
}

static gboolean
record_arrival(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const Service *service = data;
    Instance instance = INSTANCE__INIT;

    instance.id = service->id;
    instance.name = (char *)service->class->name;
    instance.pid = getpid();
    instance.host = (char *)g_get_host_name();
    instance.pid_space = (char *)site_pid_space();
    instance.started_at = txn_now(txn);
    instances_join(txn, &instance);
    return TRUE;
}

static gboolean
record_departure(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const Service *service = data;

    instances_remove(txn, service->id);
    txn_emit(txn, EVENT_SERVICE_STOP, service->class->name, "stopped");
    return TRUE;
}

/* Waits for Redis. */
static gboolean
join(Service *service)
{
    while (!service->stopping) {
        g_autoptr(GError) error = NULL;

        if (store_last_sequence(service->store, &service->first_sequence, &error) &&
            store_transact(service->store, record_arrival, service, &error))
            return TRUE;
        log_error(service, error);
        g_usleep(JOIN_RETRY_MS * 1000);
        g_main_context_iteration(NULL, FALSE);
    }
    return FALSE;
}

static void
serve(Service *service)
{
    service->state = service->class->create(service);
    service->feed =
        feed_new(service->store, service->bus, service->first_sequence, on_event, service);
    on_tick(service);

    guint ticker = g_timeout_add(SECOND_MS, on_tick, service);

    if (bus_await(service->bus, BUS_TIMEOUT_MS))
        feed_catch_up(service->feed);
    while (!service->stopping)
        g_main_context_iteration(NULL, TRUE);
    g_source_remove(ticker);

    flush_deliveries(service);
    while (!g_queue_is_empty(&service->deliveries))
        end_delivery(service);
    service->class->destroy(service->state);
    service_transact(service, record_departure, service);
}

static int
run(const ServiceClass *class)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Bus) bus = bus_open(&error);

    if (bus == NULL) {
        g_warning("%s", error->message);
        return 1;
    }

    g_autoptr(Store) store = store_new();
    g_autoptr(Commands) commands = commands_new(bus);
    g_autofree char *id = g_strdup_printf("%s-%08x", class->name, g_random_int());
    Service service = { .class = class,
                        .id = id,
                        .store = store,
                        .bus = bus,
                        .commands = commands,
                        .jobs = jobs_new() };

    store_on_commit(store, on_commit, &service);
    g_unix_signal_add(SIGTERM, on_stop_signal, &service);
    g_unix_signal_add(SIGINT, on_stop_signal, &service);
    if (join(&service))
        serve(&service);

    jobs_free(service.jobs);
    g_clear_pointer(&service.peers.seen, g_hash_table_unref);
    feed_free(service.feed);
    pb_free(service.config);
    g_free(service.last_error);
    return 0;
}

int
service_main(const ServiceClass *class, int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    signal(SIGPIPE, SIG_IGN);
    log_init(class->name);
    if (argc == 2 && g_str_equal(argv[1], JOB_WORKER_ARGUMENT) && class->jobs != NULL)
        return job_worker_main(class->jobs);
    if (argc != 1 || site_state() == NULL) {
        g_warning("takes no arguments, and " SITE_STATE_VARIABLE " must name the state folder");
        return 2;
    }
    return run(class);
}
