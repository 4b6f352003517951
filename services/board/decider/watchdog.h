/* Stands in for a dead heartbeat: the board raises that alert and sends the notifications. */
#pragma once

#include "service/service.h"

typedef struct HeartbeatWatchdog HeartbeatWatchdog;

HeartbeatWatchdog *watchdog_new(Service *service);
void watchdog_free(HeartbeatWatchdog *watchdog);
void watchdog_hear(HeartbeatWatchdog *watchdog, const Event *event);
void watchdog_step(HeartbeatWatchdog *watchdog);
