/* Copies bytes both ways between a client and a server, in constant memory. */
#pragma once

#include "gateway/outbound.h"

typedef struct {
    int client; /* does not block */
    Outbound *server;
    const GString *first; /* goes to the server ahead of what the client sends next */
    gint64 most_bytes;    /* how much more the client may send; negative: no limit */
    gboolean is_http;     /* the reply gets "Connection: close", since no second request is read */
    int stop;             /* becomes readable when the relay must end */
} RelaySpec;

/* Returns when the server has finished, or either side has failed. */
void relay_run(const RelaySpec *spec);
