/* Where the dashboard listens, and under which token. */
#pragma once

#include "base/files.h"
#include "http.h"

#define WEB_LISTEN_VARIABLE "NIGHTSHIFT_WEB_LISTEN"
#define WEB_HOST_VARIABLE "NIGHTSHIFT_WEB_HOST"

typedef struct {
    Http *http; /* NULL until it is open */
    AccessPolicy policy;
    Fd published;
    char *problem;
} WebListener;

/*
 * Listens and publishes the link, or publishes why it cannot; call it again to try again. After a
 * crash the link stays the same if its port is free, so that open pages carry on.
 */
void listener_open(WebListener *listener, HttpHandler handler, gpointer data);

/* The link ends with it. */
void listener_close(WebListener *listener);
