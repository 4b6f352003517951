#include "proof/planner.h"

#include "base/list.h"
#include "base/pb.h"
#include "check/config.h"
#include "proof/grade.h"
#include "proof/mix/mix.h"
#include "proof/mutants/mutants.h"
#include "proof/notes.h"
#include "proof/old_tests.h"
#include "proof/scan/scan.h"

static void
caution_about_tests(const ProofPass *pass)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();

    for (guint i = 0; i < pass->input->repo->n_checks; i++)
        if (check_runs_tests(pass->input->repo->checks[i]) && pass->input->checks[i]->own->complete)
            g_ptr_array_add(own, pass->input->checks[i]->own);
    test_edits_add_cautions(pass->edits, own, pass->proof);
}

/* The reason for a poor grade is the caution that matters most. */
static void
put_reason_first(Proof *proof)
{
    for (gsize i = proof->n_cautions; i-- > 1;) {
        if (g_str_equal(proof->cautions[i], proof->reason)) {
            char *reason = proof->cautions[i];

            proof->cautions[i] = proof->cautions[i - 1];
            proof->cautions[i - 1] = reason;
        }
    }
}

Proof *
proof_plan(const ProofInput *input, const GPtrArray *results, ProofRun **out_run)
{
    g_autoptr(TestEdits) edits = test_edits_new(input->diff);
    g_autoptr(GPtrArray) settings = g_ptr_array_new();
    g_autofree CheckSpending *spending = g_new0(CheckSpending, input->repo->n_checks);
    pb_autofree Proof *proof = pb_new(proof);
    ProofPass pass = { input,
                       edits,
                       diff_changes_code(input->diff),
                       proof,
                       .results = results,
                       .spending = spending };

    FOR_EACH (FileDiff, file, input->diff)
        if (mix_changes_settings(input->diff, file))
            g_ptr_array_add(settings, file->path);
    proof->changes_settings = settings->len > 0;
    old_tests_run(&pass);
    old_tests_find_lost(&pass);
    grade_change(&pass);
    *out_run = pass.wanted;
    if (pass.wanted != NULL)
        return NULL;
    proof_caution_about(proof, "It changes how the checks are run", settings);
    caution_about_tests(&pass);
    scan_diff(input->diff, proof);
    put_reason_first(proof);
    return g_steal_pointer(&proof);
}
