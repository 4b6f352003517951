/* The queue of runs. */
#pragma once

#include "run.pb-c.h"
#include "store/txn.h"

/*
 * Queues a copy of `run`, or puts a claimed one back. Within a role, the lowest `order` is first.
 */
Run *runs_queue(Txn *txn, const Run *run);

/* Takes a queued run for this transaction's author, under a new lease. */
void runs_claim(Txn *txn, Run *run, const char *agent);

/* For a run without a task: frees its lane, and keeps it with its answer until it is removed. */
void runs_finish(Txn *txn, Run *run);

/* Harmless if there is no such run. Its runner can no longer report on it. */
void runs_remove(Txn *txn, const char *id);

GPtrArray *runs_queued(Txn *txn, Run__Role role, guint offset, guint limit);
guint runs_count_queued(Txn *txn, Run__Role role);
GPtrArray *runs_claimed(Txn *txn);
