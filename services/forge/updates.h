/* Carries a poll's updates out, one at a time and in order: the command first, then the ticket. */
#pragma once

#include "forge.pb-c.h"
#include "service/service.h"

/* `error` is the last thing that went wrong, or NULL. An update that failed is found again. */
typedef void (*UpdatesDone)(gpointer data, const GError *error);

typedef struct {
    Service *service;
    UpdatesDone done;
    gpointer data;

    /* Private. */
    Config *config;
    PollResult *result;
    gsize update, command;
    GError *error;
} UpdateQueue;

/* Calls `done` once, possibly before it returns. */
void updates_start(UpdateQueue *updates, const Config *config, const PollResult *result);
void updates_clear(UpdateQueue *updates);
