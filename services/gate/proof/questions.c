#include "proof/questions.h"

#include "base/clock.h"
#include "check/config.h"
#include "check/result.h"
#include "proof/failure_kind.h"

#define MOST_RUNS_WITHOUT_RERUN 3
#define WORTHWHILE_RERUN_PERCENT 80

/* A mutant can turn a loop into an endless one, so it gets little more time than the suite took. */
#define MUTANT_SUITES 4
#define MUTANT_EXTRA_MS (30 * SECOND_MS)

void
proof_run_free(ProofRun *run)
{
    g_clear_pointer(&run->edits, g_ptr_array_unref);
    g_ptr_array_unref(run->only);
    g_free(run);
}

guint
pass_runs_left(const ProofPass *pass, guint check)
{
    if (check_can_rerun(pass->input->repo->checks[check]))
        return G_MAXUINT;
    return MOST_RUNS_WITHOUT_RERUN - MIN(pass->spending[check].runs, MOST_RUNS_WITHOUT_RERUN);
}

gboolean
pass_can_rerun(const ProofPass *pass, guint check)
{
    const CheckRuns *runs = pass->input->checks[check];

    return check_can_rerun(pass->input->repo->checks[check]) && runs->target != NULL &&
           runs->target->complete && runs->own->complete;
}

gboolean
pass_rerun_saves_time(const ProofPass *pass, guint check)
{
    return pass->spending[check].last_rerun_ms * 100 <=
           pass->input->checks[check]->own->took_ms * WORTHWHILE_RERUN_PERCENT;
}

static void
want(ProofPass *pass, ProofRun run, const GPtrArray *only)
{
    run.only = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; only != NULL && i < only->len; i++)
        g_ptr_array_add(run.only, g_strdup(only->pdata[i]));
    if (run.edits != NULL)
        g_ptr_array_ref(run.edits);
    pass->wanted = g_memdup2(&run, sizeof run);
}

/* The limits apply only to the grade. A guard is never skipped to save time. */
const CheckResult *
pass_ask(ProofPass *pass, MixKind kind, GPtrArray *edits, guint check, const GPtrArray *only)
{
    const gboolean is_for_grade = kind == MIX_NEW_TESTS || kind == MIX_MUTANTS;
    const gint64 left = is_for_grade ? pass->input->time_limit_ms - pass->spent_ms : G_MAXINT64;
    gint64 timeout = pass->input->repo->checks[check]->timeout_ms;

    if (kind == MIX_MUTANTS)
        timeout = MIN(timeout,
                      MUTANT_SUITES * pass->input->checks[check]->own->took_ms + MUTANT_EXTRA_MS);
    pass->out_of_time |= left <= 0;
    if (pass->wanted != NULL ||
        (is_for_grade && (pass->out_of_time || pass_runs_left(pass, check) == 0)))
        return NULL;
    if (pass->proof->runs == pass->results->len) {
        want(pass, (ProofRun){ kind, edits, check, .timeout_ms = MIN(timeout, left) }, only);
        return NULL;
    }

    const CheckResult *result = pass->results->pdata[pass->proof->runs++];

    pass->spending[check].runs++;
    if (result->partial)
        pass->spending[check].last_rerun_ms = result->took_ms;
    pass->proof->took_ms += result->took_ms;
    pass->spent_ms += is_for_grade ? result->took_ms : 0;
    pass->out_of_time |= result->timed_out && left < timeout;
    return is_for_grade && pass->out_of_time ? NULL : result;
}

GPtrArray *
new_failures(const CheckResult *result, const CheckResult *baseline)
{
    GPtrArray *failures = g_ptr_array_new();

    for (gsize i = 0; i < result->n_cases; i++) {
        const TestCase *known =
            baseline != NULL ? check_find(baseline, result->cases[i]->name) : NULL;

        if (result->cases[i]->failed > (known != NULL ? known->failed : 0))
            g_ptr_array_add(failures, result->cases[i]);
    }
    return failures;
}

/* A rerun may find none of its tests, or miss a coverage threshold. Neither says anything. */
gboolean
fails_without_names(const CheckResult *result)
{
    const gboolean says_nothing =
        result->partial && (result->broken == CHECK_RESULT__BROKEN__NO_TESTS ||
                            result->broken == CHECK_RESULT__BROKEN__UNEXPLAINED);
    g_autoptr(GPtrArray) failures = new_failures(result, NULL);

    if (result->timed_out || result->broken == CHECK_RESULT__BROKEN__CUT_SHORT)
        return TRUE;
    if (says_nothing)
        return failure_kind(result->excerpt) == FAILED_TO_BUILD;
    return !result->green && failures->len == 0;
}
