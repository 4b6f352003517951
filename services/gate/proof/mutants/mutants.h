/* Makes added lines wrong in small ways that still build. `diff` is an array of FileDiff. Pure. */
#pragma once

#include "proof.pb-c.h"
#include "proof/read/code_change.h"
#include "proof/read/diff.h"

#define MOST_MUTANTS 4

/*
 * Adds up to MOST_MUTANTS to `proof`, on different lines, the most telling first. Their `original`
 * and `mutated` are whole lines, without the space around them.
 */
void mutants_choose(const GPtrArray *diff, Proof *proof);

/* Why mutants_choose() finds none, as a clause that starts in lower case. */
const char *mutants_why_none(const GPtrArray *diff);

/* Edits to the task's tree that apply all of `mutants`, an array of Mutant. */
GPtrArray *mutants_apply(const GPtrArray *diff, const GPtrArray *mutants);
