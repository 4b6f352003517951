/* One pass of the planner, as the files that ask its questions see it. Private to this folder. */
#pragma once

#include "proof/planner.h"

typedef struct {
    guint runs;
    gint64 last_rerun_ms;
} CheckSpending;

typedef struct {
    const ProofInput *input;
    TestEdits *edits;
    gboolean changes_code;
    Proof *proof; /* a draft, which is thrown away if a run is wanted */
    gboolean out_of_time;

    /* Only questions.c uses these. */
    const GPtrArray *results;
    ProofRun *wanted;
    CheckSpending *spending; /* so far, for each check */
    gint64 spent_ms;
} ProofPass;

/*
 * Lends the result of that run. NULL means that there is none: it is still to be made, or the limit
 * on runs or on time has been reached. `edits` and `only` may be NULL, and an empty `only` is a
 * full run.
 */
const CheckResult *pass_ask(ProofPass *pass, MixKind kind, GPtrArray *edits, guint check,
                            const GPtrArray *only);

/* How many more runs that check may have. */
guint pass_runs_left(const ProofPass *pass, guint check);

/*
 * Whether the check can rerun chosen tests, and the names in both of its results are all there are.
 */
gboolean pass_can_rerun(const ProofPass *pass, guint check);

/*
 * FALSE once a rerun has taken nearly as long as the whole suite, as when most of it is start-up.
 */
gboolean pass_rerun_saves_time(const ProofPass *pass, guint check);

/* Lends the failed cases of `result` that do not fail in `baseline`, which may be NULL. */
GPtrArray *new_failures(const CheckResult *result, const CheckResult *baseline);

/* Whether it is red with no failed test to go by, for a reason that lies in the tree. */
gboolean fails_without_names(const CheckResult *result);
