#include "logs/sender.h"

#include "base/clock.h"
#include "bus/bus.h"
#include "service.pb-c.h"

#define BUS_TIMEOUT_MS 2000
/* The bus drops what exceeds its queues, so a flood goes in large pieces. */
#define SINGLE_WRITES_A_SECOND 50
#define BATCH_SIZE 65536

struct LogSender {
    Bus *bus;
    gboolean of_task;
    char *name;
    GByteArray *unsent;
    gint64 second;
    guint sent_this_second;
};

LogSender *
log_sender_open(gboolean of_task, const char *name)
{
    Bus *bus = bus_open(NULL);

    if (bus == NULL)
        return NULL;
    bus_await(bus, BUS_TIMEOUT_MS);
    return g_memdup2(&(LogSender){ bus, of_task, g_strdup(name), g_byte_array_new() },
                     sizeof(LogSender));
}

static void
send_unsent(LogSender *sender)
{
    LogChunk chunk = LOG_CHUNK__INIT;

    chunk.of_task = sender->of_task;
    chunk.name = sender->name;
    chunk.data = (ProtobufCBinaryData){ sender->unsent->len, sender->unsent->data };
    if (chunk.data.len > 0)
        bus_publish(sender->bus, &chunk);
    g_byte_array_set_size(sender->unsent, 0);
    sender->sent_this_second++;
}

void
log_sender_add(LogSender *sender, const char *data, gsize size)
{
    gint64 second = clock_monotonic() / SECOND_MS;

    if (second != sender->second)
        sender->sent_this_second = 0;
    sender->second = second;
    g_byte_array_append(sender->unsent, (const guint8 *)data, (guint)size);
    if (sender->sent_this_second < SINGLE_WRITES_A_SECOND || sender->unsent->len >= BATCH_SIZE)
        send_unsent(sender);
}

void
log_sender_close(LogSender *sender)
{
    send_unsent(sender);
    bus_await(sender->bus, BUS_TIMEOUT_MS); /* Once a later ping is back, all of it has left. */
    bus_close(sender->bus);
    g_byte_array_unref(sender->unsent);
    g_free(sender->name);
    g_free(sender);
}
