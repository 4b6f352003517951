/* The bus's ZeroMQ sockets, and how they join a GLib loop. */
#pragma once

#include <czmq.h>
#include <glib.h>

/* The largest message on the bus, in bytes. */
#define BUS_LARGEST_MESSAGE (64 * 1024 * 1024)

/* ZMQ_PUB and ZMQ_SUB connect to the proxy; ZMQ_XSUB and ZMQ_XPUB are the proxy, and bind. */
zsock_t *bus_socket_open(int type, GError **error);

/* Calls `readable` for as long as `socket` has a message. Returns the source's id. */
guint bus_socket_watch(zsock_t *socket, GSourceFunc readable, gpointer data);
