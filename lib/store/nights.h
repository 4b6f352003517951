#pragma once

#include "night.pb-c.h"
#include "store/txn.h"

/* Lets the tasks under way finish, and no other start. Idempotent. */
void nights_drain(Txn *txn, const char *reason);
