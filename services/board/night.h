/* The night's beginning and its end. */
#pragma once

#include "night.pb-c.h"
#include "service/service.h"

/* How far the board has followed the event stream. */
typedef struct {
    Service *service;
    guint64 heard;
    guint64 last_task_event;
} NightStatus;

gboolean night_begin(Txn *txn, Store *store, const Config *config, const Night *wanted,
                     GError **error);
gboolean night_pause(Txn *txn, gboolean paused, Reply *reply, GError **error);
void night_end(Txn *txn, const char *reason);

/* Drains the night at its deadline, and ends it when nothing can move without a person. */
void night_step(NightStatus *progress);
