/* What arrives on the bus: frames, and the commands and events in them. */
#include "base/json.h"
#include "base/pb.h"
#include "command.pb-c.h"
#include "event.pb-c.h"
#include "service.pb-c.h"
#include "task/order.h"

int LLVMFuzzerTestOneInput(const guint8 *data, gsize size);

int
LLVMFuzzerTestOneInput(const guint8 *data, gsize size)
{
    static const PbType types[] = { PB_TYPE(command), PB_TYPE(reply), PB_TYPE(event),
                                    PB_TYPE(log_chunk), PB_TYPE(job_frame) };

    if (size == 0)
        return 0;

    PbType type = types[data[0] % G_N_ELEMENTS(types)];
    pb_autofree ProtobufCMessage *message = pb_unpack(type, data + 1, size - 1);
    pb_autofree ProtobufCMessage *copy = pb_copy(message);
    g_autoptr(json_t) json = json_from_message(message);

    g_assert((message == NULL) == (copy == NULL));
    if (message != NULL && type == PB_TYPE(command))
        order_check(((Command *)message)->briefs, ((Command *)message)->n_briefs, NULL, NULL, NULL);
    return 0;
}
