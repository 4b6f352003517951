#pragma once

#include "config/config.pb-c.h"
#include "store/txn.h"

/*
 * Checks the mirror of each repository, and repairs those that are damaged. It goes by the stored
 * config, or else by `fallback`, which may be NULL. A failure is told to the user, and stops no
 * verb.
 */
void mirrors_repair(Store *store, const Config *fallback);
