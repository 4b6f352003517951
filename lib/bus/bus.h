/*
 * Publish and subscribe. A message is two frames: its protobuf type's name, and its bytes.
 * Any message may be lost; whoever must not miss one repeats it or reads the store.
 */
#pragma once

#include "base/pb.h"

typedef struct Bus Bus;

/* The message is lent. */
typedef void (*BusHandler)(gpointer data, gconstpointer message);

/* Succeeds while the proxy is away too, and connects when it comes. */
Bus *bus_open(GError **error);
void bus_close(Bus *bus);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bus, bus_close)

void bus_publish(Bus *bus, gconstpointer message);

/* `handler` is called from the default main context. One handler for each type. */
void bus_subscribe(Bus *bus, PbType type, BusHandler handler, gpointer data);
void bus_unsubscribe(Bus *bus, PbType type);

/* Sends this process a message through the proxy. */
void bus_ping(Bus *bus);

/* How many pings have gone out since one came back. */
guint bus_pings_missed(const Bus *bus);

/* Runs the main context until a ping comes back, after which subscriptions so far are in force. */
gboolean bus_await(Bus *bus, gint64 timeout_ms);
