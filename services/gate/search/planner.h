/* One pass over the ledger, which gathers the runs that it wants, the most urgent first. */
#pragma once

#include "search/charge.h"

typedef struct {
    Search *search;
    guint slots;
    Plan *plan;
    GArray *wanted;   /* of SearchRun; `tree` and `about` are borrowed */
    GPtrArray *views; /* arrays that those borrow from */
    gboolean waits;   /* on some run, started or not: whatever is looked at later may not land */
    gboolean again;   /* the ledger has changed, so this pass is void */
} Planner;

/* Harmless if such a run is wanted or under way already. */
void planner_want(Planner *planner, SearchRun run);

/* A new array of Change that lasts as long as the pass. */
GPtrArray *planner_view(Planner *planner);

/* The checks' indexes, cheapest first; CI is last. */
guint *planner_check_order(const Search *search);

typedef enum { STANDING_OPEN, STANDING_GREEN, STANDING_RED } Standing;

/* For STANDING_RED, gives the first charge. Any red run counts, until a trial has dismissed it. */
Standing planner_standing(const Search *search, Tree tree, Charge **out_charge);

/* Wants the full runs that the tree lacks. Proposes to land it if it lacks none. */
void planner_pursue(Planner *planner, Tree tree, const char *purpose);

/* Lends a new finding about the changes of `tree`. Takes `summary` and `evidence`. */
Finding *planner_find(Planner *planner, GateRun__Cause cause, Tree tree, const Charge *charge,
                      char *summary, Evidence evidence);

/* The stages of a pass. */
void health_plan(Planner *planner);
void batch_plan(Planner *planner, Tree batch);
