/* Alerts for what is dead or hung: the other services, and Redis and the bus, which do not beat. */
#pragma once

#include "notify/notifier.h"

typedef struct Outages Outages;

/* Free it with g_free(). */
Outages *outages_new(Service *service, Notifier *notifier);

/* Returns whether to step. */
gboolean outages_hear(Outages *outages, const Event *event);

/* Works while Redis is away too. */
void outages_step(Outages *outages);
