/*
 * The heartbeat's one action: asking the board for a brief from the reserve when a lane would idle.
 */
#pragma once

#include "service/service.h"

typedef struct {
    Service *service;
    gboolean has_reserve; /* as far as we know; without one, moving tasks cost no read */
    gboolean has_news;
    gboolean is_asking;
} Refill;

/* Returns whether to step. */
gboolean refill_hear(Refill *refill, const Event *event);
void refill_step(Refill *refill);
