/*
 * A user's command or an HTTP call, done by nightshift-errand, so that services which are idle all
 * night need not keep libcurl in memory. An errand ends with all that it started: at its timeout,
 * or when this process dies.
 */
#pragma once

#include "notify.pb-c.h"

#include <glib.h>

typedef struct ErrandCall ErrandCall;

/* `failure` is one line, or NULL after a success. The ErrandCall is gone by then. */
typedef void (*ErrandDone)(gpointer data, const char *failure);

/* `done` is called once from the default main context, and never from within this call. */
ErrandCall *errand_start(const Errand *errand, ErrandDone done, gpointer data);

/* One that has failed already, for a caller that could not even say what to do. */
ErrandCall *errand_refuse(const char *failure, ErrandDone done, gpointer data);

/* `done` is not called. */
void errand_cancel(ErrandCall *call);
