/* Carries out the runs that the search asks for, and brings it their results. */
#pragma once

#include "state.h"

void runs_add(RepoGate *gate, const SearchRun *wanted);
void runs_free_one(gpointer data);

/* Starts those whose commit is ready, and ends those that the search no longer needs. */
void runs_step(RepoGate *gate);

/* The longest that one of those under way has had to wait for resources. */
gint64 runs_time_waited(const RepoGate *gate);

/* Adds what they are doing to `doing`, and their tasks' ids, lent, to `tasks`. */
void runs_describe(const RepoGate *gate, GPtrArray *doing, GPtrArray *tasks);
