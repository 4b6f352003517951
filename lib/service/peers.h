/* Notices services that have died or frozen. Every service watches every other. */
#pragma once

#include "store/txn.h"

/* A peer is lost once its beat has stood still through this many of our own. */
#define PEERS_MISSED_BEATS 8

/* Starts zeroed. The owner frees the table. */
typedef struct {
    GHashTable *seen; /* instance id → its count of beats, as last seen */
} Peers;

/*
 * Beats once, and gives up on peers that have stopped. Time is counted in beats that
 * reached Redis, so neither a suspend nor an outage counts against anyone. ERROR_FENCED means that
 * we were given up on ourselves.
 */
gboolean peers_beat(Peers *peers, Store *store, GError **error);
