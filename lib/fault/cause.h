/* Telling whether two failures are one incident. Pure. */
#pragma once

#include "task.pb-c.h"

/*
 * A short digest that is equal for failures which differ only in the task's id, in commit ids,
 * and in the times, process ids and the like that change from run to run.
 */
char *cause_signature(const Failure *failure, const char *task);
