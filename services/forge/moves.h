/* Carries a round's moves out, one at a time and in order: the command first, then the ticket. */
#pragma once

#include "forge.pb-c.h"
#include "service/service.h"

/* `error` is the last thing that went wrong, or NULL. A move that failed is found again. */
typedef void (*MovesDone)(gpointer data, const GError *error);

typedef struct {
    Service *service;
    MovesDone done;
    gpointer data;

    /* Private. */
    Config *config;
    Round *round;
    gsize move, command;
    GError *error;
} Moves;

/* Calls `done` once, possibly before it returns. */
void moves_start(Moves *moves, const Config *config, const Round *round);
void moves_clear(Moves *moves);
