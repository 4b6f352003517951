/*
 * The state of one pass over the ledger. The stages of a pass say which runs they want, the most
 * urgent first, and plan.c starts as many as there are free slots for.
 */
#pragma once

#include "search/symptom.h"

typedef struct {
    Search *search;
    guint slots;
    Plan *plan;
    GArray *wanted;   /* of SearchRun; `tree` and `about` are borrowed */
    GPtrArray *views; /* arrays that those borrow from */
    gboolean waits;   /* an earlier stage needs a run, so a later one may not propose a landing */
    gboolean again; /* a stage has changed the ledger, so the pass is thrown away and made again */
} Planner;

/* Harmless if such a run is wanted or under way already. */
void planner_want(Planner *planner, SearchRun run);

/* A new array of Change that lasts as long as the pass. */
GPtrArray *planner_view(Planner *planner);

/* The checks' indexes, cheapest first; CI is last. */
guint *planner_check_order(const Search *search);

/* Lends a new finding about the changes of `tree`. Takes `summary` and `evidence`. */
Finding *planner_add_finding(Planner *planner, GateRun__Cause cause, Tree tree,
                             const Symptom *symptom, char *summary, Evidence evidence);

/* The stages of a pass. */
void health_plan(Planner *planner);
void batch_plan(Planner *planner, Tree batch);
