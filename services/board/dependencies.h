/* Tasks in `waiting`: released when their turn has come, or handed to the user if it never can. */
#pragma once

#include "service/service.h"

/* Remembers who waits for whom, so that a step of one task costs a look only at those. */
typedef struct Dependencies Dependencies;

Dependencies *dependencies_new(Service *service);
void dependencies_free(Dependencies *dependencies);

/* Of each event that has a transition. */
void dependencies_hear(Dependencies *dependencies, const Event *event);

/* Does nothing unless `task` is waiting. */
void dependencies_release(Txn *txn, const Config *config, const Task *task);

/* Settles those that may have moved. Returns whether that reached the store. */
gboolean dependencies_step(Dependencies *dependencies);
