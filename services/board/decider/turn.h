/*
 * A turn: one call to the board's agent. Its items stay where they are while it runs, and leave
 * the board in the write that records their decisions. Every way to end a turn removes its run,
 * which kills and fences the agent.
 */
#pragma once

#include "context.h"
#include "run.pb-c.h"

/* `tasks` and `alerts` await a decision; one of them is not empty. */
void turn_begin(const DeciderContext *context, const GPtrArray *tasks, const GPtrArray *alerts);

/* Whether any of its tasks or alerts is still as the turn found it. */
gboolean turn_is_wanted(const DeciderContext *context, const Turn *turn);

/*
 * Applies the answer in `run`. An item left undecided returns once, and then goes to the user; or
 * to the rules, if the answer has no decisions at all.
 */
void turn_conclude(const DeciderContext *context, Turn *turn, const Run *run);

/* The same for a turn that began, and gave no answer. */
void turn_fail(const DeciderContext *context, Turn *turn, const char *why);

/* For an agent that cannot be called: the rules settle its items as they would without one. */
void turn_leave_to_rules(const DeciderContext *context, Turn *turn, const char *why);

/* Ends it with its items untouched. */
void turn_withdraw(const DeciderContext *context, Turn *turn, const char *why);
