/* Takes a tree to its landing. No other part of the search can propose one. */
#pragma once

#include "search/planner.h"

typedef enum { TREE_OPEN, TREE_GREEN, TREE_RED } TreeStatus;

/*
 * What the tree's full runs say so far; TREE_OPEN if some are missing. For TREE_RED it gives the
 * first symptom. One red run outweighs any green ones, until blame_on_flake() has removed it.
 */
TreeStatus landing_status(const Search *search, Tree tree, Symptom **out_symptom);

/*
 * Wants the full runs that the tree lacks. If it lacks none and they passed, proposes to land it.
 */
void landing_pursue(Planner *planner, Tree tree, RunKind kind);

/* Like planner_want(), but for any check. CI sees a tree only in a landing, so that is pursued. */
void landing_want(Planner *planner, SearchRun run);
