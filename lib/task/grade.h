/* How much is known about finished work, and so which of it the user should look at first. Pure. */
#pragma once

#include "task/task.h"

/* Of its present attempt; `unknown` if that has no proof. */
Proof__Grade task_grade(const Task *task);

/* A place in a list that starts with what is least known. */
int grade_rank(Proof__Grade grade, gsize cautions);

/* It is untested or unknown, or has a caution. */
gboolean grade_deserves_look(Proof__Grade grade, gsize cautions);

/* The same two for a task's present attempt. */
int task_rank(const Task *task);
gboolean task_deserves_look(const Task *task);

/* "2 landings deserve a look", or "1 landing and 1 delivery deserve a look". */
char *grade_count_looks(guint landings, guint deliveries);
