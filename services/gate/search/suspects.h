/*
 * Changes that are kept out of the batch, to be tried alone on the target. A suspect that fails
 * alone is blamed. One that passes alone lands by itself.
 *
 * Where runs are costly, a change that is red alone is not run again at once. It is deferred: the
 * rest of its batch goes ahead. If they pass and land, then two trees were red with the change and
 * both were green without it, and it is blamed with no further run.
 */
#pragma once

#include "search/planner.h"

gboolean suspects_include(const Change *change);

/* Copies `symptom`, which may be NULL. Lends the new suspicion. */
Suspicion *suspects_set_aside(Search *search, Change *change, const Symptom *symptom);

/* Sets aside a change that was red alone, and keeps the evidence that the ledger will forget. */
void suspects_defer(Search *search, Tree alone, const Symptom *symptom);

/* Whether it was red alone, and the target has not been run since. Accepts NULL. */
gboolean suspects_lacks_witness(const Search *search, const Suspicion *suspicion);

/* Plans the next step for a tree of one change. In the end it lands, is blamed or is blocked. */
void suspects_try_alone(Planner *planner, Tree alone);

void suspects_plan(Planner *planner, Tree batch);
