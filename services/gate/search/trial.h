/* Runs with a tree's changes and without them, until they show whose failure it is. */
#pragma once

#include "search/planner.h"

typedef enum {
    RULING_OPEN,         /* runs are wanted */
    RULING_STEADY,       /* it fails every time with the changes, and never without */
    RULING_INTERMITTENT, /* it fails again and again with them, and never without */
    RULING_TOGETHER,     /* as STEADY, but the change passed as it was written */
    RULING_FLAKY,
    RULING_RED_BASE, /* the target cannot be a witness */
    RULING_TOO_DEAR, /* only full runs can tell, and a batch has better uses for those */
} Ruling;

/* Narrows `charge` to the names that a ruling is about. */
Ruling trial_hold(Planner *planner, Tree tree, Charge *charge);

/* For a change that is proved guilty already: whether by itself or only together with others. */
Ruling trial_as_written(Planner *planner, Tree alone, const Charge *charge);

/* Records the flake, and forgets the tree's red runs. */
void trial_dismiss(Planner *planner, Tree tree, const Charge *charge);

/* How many flakes a change sits through in batches, and in all. */
#define SETBACKS_IN_BATCHES 3
#define SETBACKS_IN_ALL 6
