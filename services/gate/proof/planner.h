/*
 * Decides which runs one change needs, and what they show. Pure.
 *
 * A green tree says only that no test noticed a break. Three kinds of mixed tree say more:
 *
 *     old tests   the task's code, with the target's tests     Did it break what a test pinned
 * down? new tests   the target's code, with the task's tests     Does any test need the change?
 *     mutants     the task's tree, with an added line wrong    Would any test notice a mistake?
 *
 * The first gives objections (old_tests.c), and the other two give the grade (grade.c).
 *
 * The planner keeps no state. Each call goes through the questions from the start, and takes the
 * answers from the results so far, in order. At the first question that has no result yet, it asks
 * for that run. So the questions read as straight code, and the caller does all the I/O.
 */
#pragma once

#include "check_job.pb-c.h"
#include "proof/tests/test_edits.h"

/* What is known before any run. */
typedef struct {
    const Brief *brief;
    const RepoConfig *repo;
    CheckRuns *const *checks; /* one for each check of `repo` */
    gboolean alone;           /* no other change is in the tree that those runs tested */
    gboolean tests_may_change;
    gint64 time_limit_ms; /* for the runs after the old tests */
    const GPtrArray *diff;
} ProofInput;

typedef enum { MIX_OLD_TESTS, MIX_TARGET, MIX_NEW_TESTS, MIX_MUTANTS } MixKind;

typedef struct {
    MixKind kind;
    GPtrArray *edits; /* to the task's tree; NULL for MIX_TARGET */
    guint check;
    GPtrArray *only; /* names to rerun; empty for a full run */
    gint64 timeout_ms;
} ProofRun;

void proof_run_free(ProofRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProofRun, proof_run_free)

/*
 * `results` has a CheckResult for each run that was asked for so far. Returns the finished proof,
 * or NULL and the next run.
 */
Proof *proof_plan(const ProofInput *input, const GPtrArray *results, ProofRun **out_run);
