#pragma once

#include "night.pb-c.h"
#include "store/txn.h"

/* Lets the tasks under way finish, and no other start. Idempotent. */
void nights_drain(Txn *txn, const char *reason);

/*
 * Lends the nights in which any task moved, the latest first. The caller frees the array. NULL if
 * the events cannot be read.
 */
GPtrArray *nights_eventful(Txn *txn, Store *store, GError **error);
