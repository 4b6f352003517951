/* Puts findings into words, for the task's notes and for the next attempt. */
#pragma once

#include "search/symptom.h"

/* "check tests `what`: a, b and 3 more". */
char *evidence_summary(const Search *search, const Symptom *symptom, const char *what);

char *evidence_target_summary(const Search *search, const SearchRun *run, GateRun__Cause cause);

/* The check's runs on `tree` and on the target. */
Evidence evidence_of_runs(const Search *search, const Symptom *symptom, Tree tree,
                          const Suspicion *suspicion);

/* The same list for runs that the ledger is about to forget. Only `own` is required. */
char *evidence_of_deferral(const SearchRun *own, const SearchRun *wider, const SearchRun *base);

/* How a change fared on the commit that it was written on. That may still be the target. */
typedef enum {
    AS_WRITTEN_IS_SAME_TREE,
    AS_WRITTEN_UNTRIED,
    AS_WRITTEN_FAILED,
    AS_WRITTEN_PASSED
} AsWrittenResult;

/*
 * Ends the list of runs with what they prove. `from` and `to` index Search.landed, and mark the
 * tasks that landed between the change's writing and its failure.
 */
void evidence_conclude(Evidence *evidence, const Search *search, guint from, guint to,
                       AsWrittenResult as_written);
