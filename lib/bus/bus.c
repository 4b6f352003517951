#include "bus/bus.h"

#include "base/clock.h"
#include "bus/frames.h"
#include "bus/sockets.h"

#define AWAIT_PING_MS 2

typedef struct {
    PbType type;
    BusHandler handler;
    gpointer data;
} Subscription;

struct Bus {
    zsock_t *out, *in;
    guint watch;
    GHashTable *subscriptions; /* topic → Subscription */
    char *ping_topic;
    guint pings_missed;
    gboolean echoed;
};

static gboolean
receive(gpointer data)
{
    Bus *bus = data;
    zmsg_t *frames = zmsg_recv(bus->in);
    g_autofree char *topic = frames_topic(frames);

    if (topic != NULL) {
        const Subscription *wanted = g_hash_table_lookup(bus->subscriptions, topic);
        pb_autofree ProtobufCMessage *message =
            wanted != NULL ? frames_unpack(frames, wanted->type) : NULL;

        if (message != NULL) {
            wanted->handler(wanted->data, message);
        } else if (g_str_equal(topic, bus->ping_topic)) {
            bus->pings_missed = 0;
            bus->echoed = TRUE;
        }
    }
    zmsg_destroy(&frames);
    return G_SOURCE_CONTINUE;
}

Bus *
bus_open(GError **error)
{
    g_autoptr(Bus) bus = g_new0(Bus, 1);

    bus->subscriptions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    bus->ping_topic = g_strdup_printf("ping-%08x%08x", g_random_int(), g_random_int());
    bus->out = bus_socket_open(ZMQ_PUB, error);
    bus->in = bus->out != NULL ? bus_socket_open(ZMQ_SUB, error) : NULL;
    if (bus->in == NULL)
        return NULL;
    zsock_set_subscribe(bus->in, bus->ping_topic);
    bus->watch = bus_socket_watch(bus->in, receive, bus);
    return g_steal_pointer(&bus);
}

void
bus_close(Bus *bus)
{
    if (bus == NULL)
        return;
    g_clear_handle_id(&bus->watch, g_source_remove);
    zsock_destroy(&bus->in);
    zsock_destroy(&bus->out);
    g_hash_table_unref(bus->subscriptions);
    g_free(bus->ping_topic);
    g_free(bus);
}

void
bus_publish(Bus *bus, gconstpointer message)
{
    g_autoptr(GBytes) body = pb_pack(message);

    zsock_send(bus->out, "sb", ((const ProtobufCMessage *)message)->descriptor->name,
               g_bytes_get_data(body, NULL), g_bytes_get_size(body));
}

void
bus_subscribe(Bus *bus, PbType type, BusHandler handler, gpointer data)
{
    const Subscription subscription = { type, handler, data };

    g_hash_table_insert(bus->subscriptions, (gpointer)type->name,
                        g_memdup2(&subscription, sizeof subscription));
    zsock_set_subscribe(bus->in, type->name);
}

void
bus_unsubscribe(Bus *bus, PbType type)
{
    g_hash_table_remove(bus->subscriptions, type->name);
    zsock_set_unsubscribe(bus->in, type->name);
}

void
bus_ping(Bus *bus)
{
    bus->pings_missed++;
    zsock_send(bus->out, "sz", bus->ping_topic);
}

guint
bus_pings_missed(const Bus *bus)
{
    return bus->pings_missed;
}

static gboolean
ping_again(gpointer bus)
{
    zsock_send(((Bus *)bus)->out, "sz", ((Bus *)bus)->ping_topic);
    return G_SOURCE_CONTINUE;
}

gboolean
bus_await(Bus *bus, gint64 timeout_ms)
{
    gint64 deadline = clock_awake() + timeout_ms;
    guint pinger = g_timeout_add(AWAIT_PING_MS, ping_again, bus);

    bus->echoed = FALSE;
    while (!bus->echoed && clock_awake() < deadline)
        g_main_context_iteration(NULL, TRUE);
    g_source_remove(pinger);
    return bus->echoed;
}
