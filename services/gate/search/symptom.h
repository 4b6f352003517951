/* Reads a run for symptoms: what is wrong with its tree, leaving out what the target has too. */
#pragma once

#include "search/ledger.h"

typedef enum { NOT_OBSERVED, OBSERVED_CLEAN, OBSERVED_SYMPTOM } Observation;

/* Whether this full run cannot be judged until the target has had a full run to compare with. */
gboolean symptom_needs_base(const Search *search, const SearchRun *run);

/* Reads a full run of a tree with changes. NULL if nothing in it keeps the tree from landing. */
Symptom *symptom_from(const Search *search, SearchRun *run);

/* What `run` says of one name. `base` is the target's latest full run, or NULL. */
Observation symptom_observe(const Symptom *symptom, const char *name, SearchRun *run,
                            const SearchRun *base);
gboolean symptom_shows(const Symptom *symptom, SearchRun *run, const SearchRun *base);

/* Whether its check is so quick beside the others that full runs of it may be spent freely. */
gboolean symptom_has_cheap_check(const Search *search, const Symptom *symptom);

/* Whether `name` can be tried without running the whole check. */
gboolean symptom_can_rerun(const Search *search, const Symptom *symptom, const char *name);

/* Lends the comparison of two finished runs. */
const CheckComparison *run_compare(SearchRun *run, const SearchRun *base);
