/* Carries out the runs that the search asks for, and brings it their results. */
#pragma once

#include "check_job.h"
#include "keeper.h"

void executions_add(Keeper *keeper, const SearchRun *run);
void executions_free_one(gpointer data);

/* Starts those whose commit is ready, and ends those that the search no longer awaits. */
void executions_step(Keeper *keeper);

/* The longest that one of those under way has had to wait for resources. */
gint64 executions_time_waited(const Keeper *keeper);

/* Adds what they are doing to `doing`, and their tasks' ids, lent, to `tasks`. */
void executions_describe(const Keeper *keeper, GPtrArray *doing, GPtrArray *tasks);

/*
 * Starts check_job for `order`, of which only `commit`, `request`, `task` and `purpose` are read.
 */
Job *executions_start_check(Keeper *keeper, CheckOrder order, JobDone done, JobProgress progress,
                            gpointer data);
