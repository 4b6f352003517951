#include "bus/frames.h"

char *
frames_topic(zmsg_t *frames)
{
    zframe_t *topic = frames != NULL && zmsg_size(frames) == 2 ? zmsg_first(frames) : NULL;

    return topic != NULL ? g_strndup((const char *)zframe_data(topic), zframe_size(topic)) : NULL;
}

gpointer
frames_unpack(zmsg_t *frames, PbType type)
{
    zframe_t *body = zmsg_last(frames);
    pb_autofree ProtobufCMessage *message = pb_unpack(type, zframe_data(body), zframe_size(body));

    /* protobuf-c reads some junk that it cannot read again once packed, and so could not store. */
    return pb_copy(message);
}
