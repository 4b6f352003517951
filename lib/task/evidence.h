/* What is known about a task's change, and what stands between it and the target. Pure. */
#pragma once

#include "task/task.h"

/* Lends the proof of its present attempt, or NULL if it has none yet. */
const Proof *task_proof(const Task *task);

/* Whether its brief or its repository allows it to change what passing tests expect. */
gboolean task_may_change_tests(const Task *task, const RepoConfig *repo);

/* Lends the objections to its attempt that the user has not overruled. Free the array. */
GPtrArray *task_open_objections(const Task *task);

/* It has its proof and its review, and no objection is open. */
gboolean task_may_land(const Task *task);

/*
 * Its proof's cautions, and the findings of a reviewer who passed it: new strings, a sentence each.
 */
GPtrArray *task_cautions(const Task *task);

/* It was finished without an edit. */
gboolean task_needed_no_change(const Task *task);

/* Plain text: each mutant that no test noticed, beside the line as it is. */
char *proof_unnoticed_lines(const Proof *proof);

/* What an approval remembers of an objection. */
char *objection_key(const Objection *objection);

/* Whether the worker can put it right, so that the user need not be asked. */
gboolean objection_is_for_worker(const Objection *objection);

/*
 * One line that gives every kind of objection among these, each with its first few subjects.
 * `remark` follows the words for the first kind.
 */
char *objections_summary(const GPtrArray *objections, const char *remark);

/* Plain text with a paragraph for each objection, and its evidence. */
char *objections_in_full(const GPtrArray *objections);

/* In a brief that was cut from a list, whatever follows one of these is not the task's own text. */
#define BRIEF_PARTS_LEAD "These parts of it are tasks of their own"
#define BRIEF_CONTEXT_LEAD "For context only, this "

/* Whether the brief's title or its own text names the test in full. */
gboolean brief_names_test(const Brief *brief, const char *test);
