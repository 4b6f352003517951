#include "logs/shipment.h"

#include "base/clock.h"
#include "bus/bus.h"
#include "service.pb-c.h"

#define BUS_PATIENCE_MS 2000
/* The bus drops what exceeds its queues, so a flood goes in large pieces. */
#define SINGLE_WRITES_A_SECOND 50
#define BATCH_SIZE 65536

struct Shipment {
    Bus *bus;
    gboolean of_task;
    char *name;
    GByteArray *unsent;
    gint64 second;
    guint sent_this_second;
};

Shipment *
shipment_open(gboolean of_task, const char *name)
{
    Bus *bus = bus_open(NULL);

    if (bus == NULL)
        return NULL;
    bus_await(bus, BUS_PATIENCE_MS);
    return g_memdup2(&(Shipment){ bus, of_task, g_strdup(name), g_byte_array_new() },
                     sizeof(Shipment));
}

static void
send_unsent(Shipment *shipment)
{
    LogChunk chunk = LOG_CHUNK__INIT;

    chunk.of_task = shipment->of_task;
    chunk.name = shipment->name;
    chunk.data = (ProtobufCBinaryData){ shipment->unsent->len, shipment->unsent->data };
    if (chunk.data.len > 0)
        bus_publish(shipment->bus, &chunk);
    g_byte_array_set_size(shipment->unsent, 0);
    shipment->sent_this_second++;
}

void
shipment_add(Shipment *shipment, const char *data, gsize size)
{
    gint64 second = clock_monotonic() / SECOND_MS;

    if (second != shipment->second)
        shipment->sent_this_second = 0;
    shipment->second = second;
    g_byte_array_append(shipment->unsent, (const guint8 *)data, (guint)size);
    if (shipment->sent_this_second < SINGLE_WRITES_A_SECOND || shipment->unsent->len >= BATCH_SIZE)
        send_unsent(shipment);
}

void
shipment_close(Shipment *shipment)
{
    send_unsent(shipment);
    bus_await(shipment->bus, BUS_PATIENCE_MS); /* Once a later ping is back, all of it has left. */
    bus_close(shipment->bus);
    g_byte_array_unref(shipment->unsent);
    g_free(shipment->name);
    g_free(shipment);
}
