/* Keeps processes running: restarts one that dies, and kills one that has frozen. */
#pragma once

#include "bus/bus.h"
#include "store/store.h"

typedef struct Supervisor Supervisor;

Supervisor *supervisor_new(void);

/* Stops the services cleanly, and then the bus and Redis. */
void supervisor_free(Supervisor *supervisor);

/* Stops those that work on tasks, so that what is then read from the store stays true. */
void supervisor_stop_workers(Supervisor *supervisor);

/* Starts "redis", "bus" or a service, unless it is already kept. */
gboolean supervisor_keep(Supervisor *supervisor, const char *name, GError **error);

gboolean supervisor_keeps(const Supervisor *supervisor, const char *name);

/* Lends the name of Redis or the bus, once for each time that it had to be restarted; or NULL. */
const char *supervisor_take_restarted(Supervisor *supervisor);

/* Checks each child's health, and kills one that has frozen. Call it once a second. */
void supervisor_probe(Supervisor *supervisor, Store *store, Bus *bus);
