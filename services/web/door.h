/* Where the dashboard listens, and under which token. */
#pragma once

#include "base/files.h"
#include "http.h"

#define DOOR_LISTEN_VARIABLE "NIGHTSHIFT_WEB_LISTEN"
#define DOOR_HOST_VARIABLE "NIGHTSHIFT_WEB_HOST"

typedef struct {
    Http *http; /* NULL until it is open */
    Guard guard;
    Fd published;
    char *problem;
} Door;

/*
 * Listens and publishes the link, or publishes why it cannot; call it again to try again. After a
 * crash the link stays the same if its port is free, so that open pages carry on.
 */
void door_open(Door *door, HttpHandler handler, gpointer data);

/* The link ends with it. */
void door_close(Door *door);
