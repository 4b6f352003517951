/*
 * Runs of the target that judge no task: canaries, a changed-files check over every file, and the
 * future clock. One runs at a time.
 */
#pragma once

#include "keeper.h"

typedef enum { DUTIES_BEFORE_LANES, DUTIES_BEFORE_QUEUE, DUTIES_DONE } DutyStage;

/* Once the target has been checked: starts the next that must come before any task is tested. */
DutyStage duties_before_work(Keeper *keeper, Txn *txn);

/* Notes whether any others are due, and starts one if `idle`. They give way to work. */
void duties_when_idle(Keeper *keeper, Txn *txn, gboolean idle);

void duties_describe(const Duty *duty, GPtrArray *doing);
gint64 duties_time_waited(const Duty *duty);
void duties_free_one(Duty *duty);
