/* Watches the watcher: while no heartbeat beats, the board raises that alert and sends the news. */
#pragma once

#include "service/service.h"

typedef struct Guard Guard;

Guard *guard_new(Service *service);
void guard_free(Guard *guard);
void guard_hear(Guard *guard, const Event *event);
void guard_step(Guard *guard);
