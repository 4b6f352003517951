/* Reads a message as it comes off the wire, where it may be anything. Pure. */
#pragma once

#include "base/pb.h"

#include <czmq.h>

/* NULL unless `frames` is a topic and a body. */
char *frames_topic(zmsg_t *frames);

/* For frames that have a topic. NULL if their body is not such a message. */
gpointer frames_unpack(zmsg_t *frames, PbType type);
