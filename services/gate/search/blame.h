/* Decides whose fault a red is, by running the failing tests with a tree's changes and without. */
#pragma once

#include "search/planner.h"

typedef enum {
    BLAME_OPEN,         /* more runs are needed, and have been asked for */
    BLAME_STEADY,       /* it fails every time with the changes, and never without */
    BLAME_INTERMITTENT, /* it fails now and then with them, and never without */
    BLAME_TOGETHER,     /* as STEADY, but the change passed on the commit that it was written on */
    BLAME_FLAKY,
    BLAME_RED_BASE,   /* the target fails the whole check, so it cannot be a witness */
    BLAME_TOO_COSTLY, /* only full runs can tell, and for a batch those are better spent on cuts */
} BlameVerdict;

/* On reaching a verdict, it narrows `symptom` to the names that the verdict is about. */
BlameVerdict blame_decide(Planner *planner, Tree tree, Symptom *symptom);

/* For a change that is known to be at fault: STEADY if by itself, TOGETHER if only with others. */
BlameVerdict blame_try_as_written(Planner *planner, Tree alone, const Symptom *symptom);

/* Reports the flake and forgets the tree's red runs, so that the tree gets a new full run. */
void blame_on_flake(Planner *planner, Tree tree, const Symptom *symptom);

#define FLAKES_IN_BATCHES 3 /* after this many flakes, a change is tested only alone */
#define FLAKES_IN_ALL 6     /* after this many, the gate gives up on it */
