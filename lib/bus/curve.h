/* CURVE for the bus over TCP: the hub proves itself, and admits only runners whose keys it made. */
#pragma once

#include <czmq.h>
#include <glib.h>

/* Makes the hub's key if there is none, and a new one for `runner`. Returns NIGHTSHIFT_BUS_KEYS. */
char *curve_enrol(const char *runner, GError **error);

/* Both apply to the endpoints that the socket is given afterwards. */
gboolean curve_set_server(zsock_t *socket, GError **error);
gboolean curve_set_client(zsock_t *socket, GError **error);
