/* Any frames on the bus, and the messages in them. The input is cut into frames at each NEXT. */
#include "base/json.h"
#include "bus/frames.h"
#include "command.pb-c.h"
#include "event.pb-c.h"
#include "service.pb-c.h"
#include "task/order.h"
#include "task/task.h"

#define NEXT "\n--\n"

int LLVMFuzzerTestOneInput(const guint8 *data, gsize size);

static zmsg_t *
cut(const guint8 *data, const guint8 *end)
{
    zmsg_t *frames = zmsg_new();

    for (const guint8 *next; (next = memmem(data, end - data, NEXT, strlen(NEXT))) != NULL;) {
        zmsg_addmem(frames, data, next - data);
        data = next + strlen(NEXT);
    }
    zmsg_addmem(frames, data, end - data);
    return frames;
}

/* The pure part of what the board does with one. */
static void
take_command(const Command *command)
{
    order_check(command->briefs, command->n_briefs, NULL, NULL, NULL);
    if (command->config == NULL || !config_is_whole(command->config))
        return;
    task_rules(command->config);
    for (gsize i = 0; i < command->n_briefs; i++)
        config_repo(command->config, command->briefs[i]->repo);
}

static void
read_as(PbType type, zmsg_t *frames)
{
    pb_autofree ProtobufCMessage *message = frames_unpack(frames, type);
    pb_autofree ProtobufCMessage *copy = pb_copy(message);
    g_autoptr(json_t) json = json_from_message(message);

    g_assert((message == NULL) == (copy == NULL) && (message == NULL) == (json == NULL));
    if (message != NULL && type == PB_TYPE(command))
        take_command((Command *)message);
}

int
LLVMFuzzerTestOneInput(const guint8 *data, gsize size)
{
    static const PbType types[] = { PB_TYPE(command), PB_TYPE(reply), PB_TYPE(event),
                                    PB_TYPE(log_chunk), PB_TYPE(job_frame) };
    zmsg_t *frames = cut(data, data + size);
    g_autofree char *topic = frames_topic(frames);

    for (gsize i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_strcmp0(topic, types[i]->name) == 0)
            read_as(types[i], frames);
    zmsg_destroy(&frames);
    return 0;
}
