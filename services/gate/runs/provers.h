/*
 * A green tree lands only when each of its changes has a proof, and the life cycle has found
 * nothing in that proof to stop it. This file runs the jobs that make proofs (proof/job.h). They
 * use the gate's slots, and the search waits until they are done.
 */
#pragma once

#include "check_job.pb-c.h"
#include "state.h"

/*
 * Whether the first `count` links of `chain` may land. If not, it has started whatever they lack,
 * or told the journal why a task must leave; ask the search again afterwards. `checks` is an array
 * of CheckRuns for that tree.
 */
gboolean provers_clear(RepoGate *gate, const Chain *chain, guint count, const GPtrArray *checks);

/* Stops those whose task has left the queue. */
void provers_step(RepoGate *gate);

void provers_free_one(gpointer data);

/* As runs_describe() and runs_time_waited(). */
void provers_describe(const RepoGate *gate, GPtrArray *doing, GPtrArray *tasks);
gint64 provers_time_waited(const RepoGate *gate);
