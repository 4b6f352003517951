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
 * Listens and publishes the link, or publishes why it cannot; call it again to try again. The port
 * and the token are those of the last link, if one is kept.
 */
void listener_open(WebListener *listener, HttpHandler handler, gpointer data);

/* Once it is open: whether `web --new-link` has ended its link. */
gboolean listener_is_revoked(const WebListener *listener);

void listener_close(WebListener *listener);
