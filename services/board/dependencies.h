/* Tasks in `waiting`: released when their turn has come, or handed to the user if it never can. */
#pragma once

#include "service/service.h"

/* Whether that step of one task can change the outlook of another. */
gboolean dependencies_care_about(const Transition *transition);

/* Does nothing unless `task` is waiting. */
void dependencies_settle(Txn *txn, const Config *config, const Task *task);

/* Settles all that wait. Returns whether that reached the store. */
gboolean dependencies_step(Service *service);
