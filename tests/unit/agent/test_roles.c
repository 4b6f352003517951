/* What each role is told of an attempt, and what a worker's last words make of its run. */
#include "base/pb.h"
#include "job/answer.h"
#include "job/outcome.h"
#include "job/prompt.h"

#include <string.h>

static LaneOrder *
order_for(Run__Role role)
{
    LaneOrder *order = pb_new(lane_order);

    order->config = pb_new(config);
    order->config->roles = pb_new(roles_config);
    pb_append(order->config, repos, pb_new(repo_config));
    pb_append(order->config, agents, pb_new(agent_config));
    order->config->repos[0]->name = g_strdup("app");
    order->config->agents[0]->name = g_strdup("model");
    order->run = pb_new(run);
    order->run->role = role;
    pb_set(&order->run->repo, "app");
    pb_set(&order->run->agent, "model");
    order->task = pb_new(task);
    order->task->brief = pb_new(brief);
    return order;
}

static void
test_only_a_plain_claim_without_an_edit_counts(void)
{
    static const struct {
        const char *words;
        Input__Kind kind;
        gboolean edited, crashed;
    } cases[] = {
        { "I looked.\n```json\n{'no_change': 'It is there.'}\n```", INPUT__KIND__UNCHANGED },
        { "{'no_change': 'It is there.', 'notes': 'See a.c', 'question': ''}",
          INPUT__KIND__UNCHANGED },
        { "{'no_change': 'It is there.'}", INPUT__KIND__WORKED, .edited = TRUE },
        { "{'no_change': 'It is there.'}", INPUT__KIND__FAIL, .crashed = TRUE },
        { "{'no_change': 'It is there.', 'question': 'Or is it?'}", INPUT__KIND__ASK },
        { "The fixture has {'no_change': 'x', 'id': 3}", INPUT__KIND__FAIL },
        { "{'no_change': false}", INPUT__KIND__FAIL },
        { "Nothing needs to change.", INPUT__KIND__FAIL },
    };
    pb_autofree LaneOrder *order = order_for(RUN__ROLE__WORK);

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(SavedWork) work = { .attempt = cases[i].edited ? pb_new(attempt) : NULL };
        pb_autofree Call *call = pb_new(call);

        call->end = CALL__END__FINISHED;
        call->words = g_strdelimit(g_strdup(cases[i].words), "'", '"');
        answer_take_from_words(call);
        call->end = cases[i].crashed ? CALL__END__FAILED : call->end;

        pb_autofree Input *input = outcome_of_call(order, call, &work, NULL);

        g_test_message("%s", call->words);
        g_assert_cmpint(input->kind, ==, cases[i].kind);
    }
}

static void
add_untested_attempt(Task *task)
{
    Proof *proof = task->proof = pb_new(proof);

    task->attempt = pb_new(attempt);
    pb_set(&task->attempt->commit, "c1");
    pb_set(&proof->attempt, "c1");
    proof->grade = PROOF__GRADE__UNTESTED;
    pb_append(proof, cautions, g_strdup("It adds ``` a TODO."));
    pb_append(proof, mutants, pb_new(mutant));
    proof->mutants[0]->result = MUTANT__RESULT__UNNOTICED;
    pb_set(&proof->mutants[0]->mutated, "return a - b");
    pb_append(proof, objections, pb_new(objection));
    proof->objections[0]->kind = OBJECTION__KIND__OLD_TEST;
    pb_set(&proof->objections[0]->evidence, "assert 3 == 4");
}

static void
test_each_role_is_shown_the_evidence(void)
{
    static const struct {
        Run__Role role;
        Failure__Cause cause;
        const char *shown[5], *hidden;
    } cases[] = {
        { RUN__ROLE__REVIEW,
          FAILURE__CAUSE__HARNESS,
          { "````\nGrade: untested", "a TODO", "return a - b", "assert 3 == 4", "cannot release" },
          "`no_change`" },
        { RUN__ROLE__WORK,
          FAILURE__CAUSE__UNTESTED,
          { "NOT in your tree", "return a - b", "git apply", "then stands" },
          "did not land" },
        { RUN__ROLE__WORK,
          FAILURE__CAUSE__UNFIT,
          { "did not land", "the failure's evidence" },
          "then stands" },
        { RUN__ROLE__WORK,
          FAILURE__CAUSE__REJECTED,
          { "did not land", "assert 3 == 4" },
          "then stands" },
    };
    const AttemptDiff diff = { .patch = "+x",
                               .file_at = "change.patch",
                               .paths = (char *[]){ NULL } };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        pb_autofree LaneOrder *order = order_for(cases[i].role);
        Failure *failure = order->task->failure = pb_new(failure);

        add_untested_attempt(order->task);
        failure->cause = cases[i].cause;
        order->task->test_wanted = cases[i].cause == FAILURE__CAUSE__UNTESTED;
        pb_set(&failure->summary, "why");
        pb_set(&failure->evidence, "the failure's evidence");

        g_autofree char *prompt = prompt_compose(order, order->config->agents[0], &diff);

        g_test_message("%s", prompt);
        for (gsize k = 0; k < G_N_ELEMENTS(cases[i].shown) && cases[i].shown[k] != NULL; k++)
            g_assert_nonnull(strstr(prompt, cases[i].shown[k]));
        g_assert_null(strstr(prompt, cases[i].hidden));
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/outcome/no-change", test_only_a_plain_claim_without_an_edit_counts);
    g_test_add_func("/prompt/evidence", test_each_role_is_shown_the_evidence);
    return g_test_run();
}
