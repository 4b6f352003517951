/*
 * Runs of the target that judge no task, one at a time:
 * - a canary, which shows that a check fails on code that is broken on purpose;
 * - a check of changed files given every file, which lists its debt;
 * - a check under a future clock, which finds tests that are about to expire.
 */
#pragma once

#include "state.h"

/* What must wait for the side runs that are due. */
typedef enum { SIDE_RUNS_BEFORE_LANES, SIDE_RUNS_BEFORE_QUEUE, SIDE_RUNS_DONE } SideRunStage;

/*
 * Once the target has been checked: starts the next run that must come before any task is tested.
 */
SideRunStage side_runs_before_work(RepoGate *gate, Txn *txn);

/* Notes whether any others are due, and starts one if `idle`. Stop it when work arrives. */
void side_runs_when_idle(RepoGate *gate, Txn *txn, gboolean idle);

/* Gives a check that has failed its canary another try. */
void side_runs_retry_canary(RepoGate *gate);

void side_runs_stop(RepoGate *gate);

/* Stops, and starts over for a new round. */
void side_runs_reset(RepoGate *gate);

void side_runs_describe(const RepoGate *gate, GPtrArray *doing);
gint64 side_runs_time_waited(const RepoGate *gate);
