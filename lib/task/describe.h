/*
 * A task as the user is told of it, so that the terminal, the dashboard and receipts agree. Pure.
 */
#pragma once

#include "task/task.h"

#include <jansson.h>

/* In the evidence of a red, this comes between the list of runs and the indented output. */
#define FAILURE_OUTPUT_LEAD "Output of a red run:\n\n"

/* The name of its state, or "no change" for a task that needed none. */
const char *task_state_words(const Task *task);

/* Lends where it is, to follow "It": "is at the gate", "has landed". */
const char *task_place_words(const Task *task);

/*
 * A digest of all that a decision on it rests on: its brief, its change and the open objections,
 * and while it waits for the user, this very question or reason.
 */
char *task_mark(const Task *task);

/* It has landed or been delivered as a commit, and so has a grade to show. */
gboolean task_has_receipt(const Task *task);

/* Its reason. Once it has a receipt, with its grade, and then a line for each caution. */
char *task_news(const Task *task);

/* About `most` bytes of its evidence: the error, without the gate's list of runs before it. */
char *failure_excerpt(const Failure *failure, gsize most);

/* The objections to its attempt that the user has overruled: new strings, a line each. */
GPtrArray *task_approvals(const Task *task);

/*
 * The record without an outdated proof, and with its `cautions`, open `objections` and `approvals`.
 */
json_t *task_to_json(const Task *task);
