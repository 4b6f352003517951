/* Findings in words. */
#pragma once

#include "search/charge.h"

/* "check tests `what`: a, b and 3 more". */
char *evidence_summary(const Search *search, const Charge *charge, const char *what);

char *evidence_target_summary(const Search *search, const SearchRun *run, GateRun__Cause cause);

/* The check's runs on `tree` and on the target. */
Evidence evidence_of_runs(const Search *search, const Charge *charge, Tree tree,
                          const Suspicion *suspicion);

/* The same list for runs that the ledger is about to forget. Only `own` is required. */
char *evidence_of_adjournment(const SearchRun *own, const SearchRun *wider, const SearchRun *base);
