/*
 * The search excuses a failure that the target has too. This file adds the rules that need a brief,
 * a memory of the night or a clock.
 */
#pragma once

#include "check_job.pb-c.h"
#include "state.h"

void excuses_open(Excuses *excuses);
void excuses_close(Excuses *excuses);

/* Call it whenever the target has been checked. */
void excuses_note_target(RepoGate *gate);

/* `checks` below is an array of CheckRuns, for the tree that is about to land. */

/* Sends the task back, and returns TRUE, if its brief names a test that still fails. */
gboolean excuses_refuse_named_test(RepoGate *gate, const Task *task, const GPtrArray *checks);

/*
 * A failure that is new tonight may come from a short outage, and would then hide a change that
 * really breaks that test. The first time that one is to be excused, this starts a pause and
 * returns TRUE.
 */
gboolean excuses_start_pause(RepoGate *gate, const GPtrArray *checks);

/* Whether that pause is still on. When it ends, the target is run again. */
gboolean excuses_are_paused(RepoGate *gate);

/* For excused failures that are new tonight, or that hide a whole file. */
void excuses_add_cautions(const RepoGate *gate, const GPtrArray *checks, Proof *proof);
