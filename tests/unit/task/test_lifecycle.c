#include "base/error.h"
#include "base/pb.h"
#include "task/lifecycle.h"

#include <string.h>

#define SEQUENCES 3000
#define SEQUENCE_LENGTH 150

static const TaskRules usual = { .attempts = 3, .repeats = 3, .review = TRUE };

/* A grade, or a kind of objection. */
static Proof *
proof_from(const char *word)
{
    Proof *proof = pb_new(proof);

    pb_set(&proof->attempt, "c");
    proof->grade = MAX(pb_enum_value(proof__grade, word), 0);
    if (pb_enum_value(objection__kind, word) >= 0) {
        pb_append(proof, objections, pb_new(objection));
        proof->objections[0]->kind = pb_enum_value(objection__kind, word);
    }
    return proof;
}

/* "fail:red", "reviewed:pass", "ask:question", "start". */
static Input *
input_from(const char *word)
{
    g_auto(GStrv) parts = g_strsplit(word, ":", 2);
    const char *detail = parts[1] != NULL ? parts[1] : "";
    Input *input = pb_new(input);

    input->kind = pb_enum_value(input__kind, parts[0]);
    input->wait = MAX(pb_enum_value(wait, detail), 0);
    input->brief = pb_new(brief);
    input->proof = proof_from(detail);
    input->failure = pb_new(failure);
    input->failure->cause = MAX(pb_enum_value(failure__cause, detail), 0);
    input->review = pb_new(review);
    input->review->verdict = MAX(pb_enum_value(review__verdict, detail), 0);
    pb_set(&input->brief->id, "t");
    pb_set(&input->brief->commit, g_str_equal(detail, "branch") ? "abc" : "");
    pb_set(&input->rebrief, g_str_equal(detail, "rebrief") ? "again" : "");
    pb_set(&input->failing_test, g_str_equal(detail, "failing") ? "test_x" : "");
    if (input->kind == INPUT__KIND__WORKED || input->kind == INPUT__KIND__PREPARED) {
        input->attempt = pb_new(attempt);
        pb_set(&input->attempt->commit, "c");
    }
    return input;
}

#define WORKED "start worked proved start reviewed:pass "
#define GATING "add ready " WORKED

static const struct Story {
    const char *name, *inputs;
    Task__State state;
    guint attempts;
    gboolean last_is_refused;
} stories[] = {
    { "lands", GATING "commit land", TASK__STATE__LANDED, 1 },
    { "three-failures-need-the-user",
      GATING "fail:red rework start fail:empty rework start worked proved start reviewed:reject",
      TASK__STATE__NEEDS_YOU, 3 },
    { "a-conflict-costs-nothing", GATING "fail:conflict rework", TASK__STATE__QUEUED, 0 },
    { "a-dead-runner-costs-nothing", "add ready start fail:harness", TASK__STATE__QUEUED, 0 },
    { "a-dead-reviewer-keeps-the-work", "add ready start worked proved start fail:harness",
      TASK__STATE__REVIEWING, 1 },
    { "uncharged-repeats-have-a-cap",
      "add ready start fail:harness start fail:harness start fail:harness", TASK__STATE__NEEDS_YOU,
      0 },
    { "outages-have-none",
      "add ready start interrupt start interrupt start interrupt start interrupt",
      TASK__STATE__QUEUED, 0 },
    { "no-verdict-is-no-pass", "add ready start worked proved start reviewed:none",
      TASK__STATE__REVIEWING, 1 },
    { "an-answer-resumes-uncharged", "add ready start ask:question answer", TASK__STATE__QUEUED,
      0 },
    { "a-spent-attempt-is-not-given-back",
      "add ready start worked proved start reviewed:partial approve fail:conflict",
      TASK__STATE__BOARD, 1 },
    { "a-gate-that-gives-up-asks-the-board", GATING "fail:flaky", TASK__STATE__BOARD, 1 },
    { "the-same-change-goes-back-to-the-gate", GATING "fail:harness rework", TASK__STATE__GATING,
      1 },
    { "and-so-it-does-after-a-yes", GATING "fail:flaky ask:decision rework", TASK__STATE__GATING,
      1 },
    { "and-after-the-users-retry", GATING "fail:flaky ask:escalated retry", TASK__STATE__GATING,
      1 },
    { "giving-up-has-a-cap", GATING "fail:flaky rework fail:flaky rework fail:flaky",
      TASK__STATE__NEEDS_YOU, 1 },
    { "a-rebrief-takes-an-attempt", GATING "fail:flaky rework:rebrief start", TASK__STATE__WORKING,
      2 },
    { "no-rebrief-past-the-cap",
      GATING "fail:red rework " WORKED "fail:red rework " WORKED "fail:flaky rework:rebrief",
      TASK__STATE__BOARD, 3, TRUE },
    { "a-flaky-branch-stays-with-the-gate", "add:branch ready fail:flaky", TASK__STATE__GATING, 0 },
    { "a-collision-is-retried-at-the-gate", GATING "ask:collision retry", TASK__STATE__GATING, 1 },
    { "a-red-branch-needs-the-user", "add:branch ready fail:red", TASK__STATE__NEEDS_YOU, 0 },
    { "no-cancel-past-the-intent", GATING "commit cancel", TASK__STATE__GATING, 1, TRUE },
    { "no-landing-without-an-intent", GATING "land", TASK__STATE__GATING, 1, TRUE },
    { "the-board-cannot-merge-real-code",
      "add ready start worked proved start reviewed:partial merge", TASK__STATE__BOARD, 1, TRUE },
    { "nothing-to-approve", "add ready start ask:question approve", TASK__STATE__NEEDS_YOU, 0,
      TRUE },
    { "work-goes-to-the-gate-before-its-review", "add ready start worked", TASK__STATE__GATING, 1 },
    { "untested-goes-back-uncharged", "add ready start worked proved:untested", TASK__STATE__QUEUED,
      0 },
    { "but-only-once", "add ready start worked proved:untested start worked proved:untested",
      TASK__STATE__REVIEWING, 1 },
    { "and-it-stands-if-the-worker-adds-nothing",
      "add ready start worked proved:untested start fail:empty proved:untested",
      TASK__STATE__REVIEWING, 1 },
    { "also-after-a-dead-runner",
      "add ready start worked proved:untested start fail:harness start unchanged",
      TASK__STATE__GATING, 1 },
    { "an-untested-branch-stays", "add:branch ready prepared proved:untested", TASK__STATE__GATING,
      0 },
    { "a-secret-goes-back-charged", "add ready start worked proved:secret rework",
      TASK__STATE__QUEUED, 1 },
    { "an-objection-waits-for-the-review", "add ready start worked proved:old_test",
      TASK__STATE__REVIEWING, 1 },
    { "a-reviewer-overrules-nothing", "add ready start worked proved:old_test start reviewed:pass",
      TASK__STATE__NEEDS_YOU, 1 },
    { "the-user-does",
      "add ready start worked proved:old_test start reviewed:pass approve proved:old_test",
      TASK__STATE__GATING, 1 },
    { "but-only-what-was-shown",
      "add ready start worked proved:old_test start reviewed:pass approve proved:protected",
      TASK__STATE__NEEDS_YOU, 1 },
    { "skipping-the-review-overrules-nothing", "add ready start worked proved:old_test approve",
      TASK__STATE__NEEDS_YOU, 1 },
    { "no-change-is-agreed", "add ready start unchanged start reviewed:pass",
      TASK__STATE__DELIVERED, 1 },
    { "or-rejected", "add ready start unchanged start reviewed:reject", TASK__STATE__BOARD, 1 },
    { "or-refused-for-a-failing-test", "add ready start unchanged:failing", TASK__STATE__BOARD, 1 },
    { "empty-attempts-can-be-settled",
      "add ready start fail:empty rework start fail:empty rework start fail:empty approve",
      TASK__STATE__DELIVERED, 3 },
    { "but-not-past-a-failing-test",
      "add ready start fail:empty rework start fail:empty rework start fail:empty approve:failing",
      TASK__STATE__NEEDS_YOU, 3, TRUE },
    { "a-started-task-keeps-its-brief", "add ready start add", TASK__STATE__WORKING, 1, TRUE },
};

static void
test_story(gconstpointer data)
{
    const struct Story *story = data;
    g_auto(GStrv) words = g_strsplit(story->inputs, " ", -1);
    pb_autofree Task *task = pb_new(task);

    for (char **word = words; *word != NULL; word++) {
        pb_autofree Input *input = input_from(*word);
        g_autoptr(GError) error = NULL;

        lifecycle_step(task, input, &usual, 0, &error);
        if (word[1] == NULL && story->last_is_refused)
            g_assert_error(error, NIGHTSHIFT_ERROR, ERROR_INVALID);
        else
            g_assert_no_error(error);
    }
    g_assert_cmpstr(task_state_name(task->state), ==, task_state_name(story->state));
    g_assert_cmpuint(task->attempts, ==, story->attempts);
}

static int
any_value(GRand *chance, const ProtobufCEnumDescriptor *type)
{
    return type->values[g_rand_int_range(chance, 0, (int)type->n_values)].value;
}

static Input *
any_input(GRand *chance)
{
    /* Weighted towards the main path, or few sequences would get far along it. */
    static const char *const usual_words[] = { "ready",    "start",  "worked", "proved",
                                               "reviewed", "rework", "fail" };
    Input *input = input_from(usual_words[g_rand_int_range(chance, 0, G_N_ELEMENTS(usual_words))]);

    if (g_rand_int_range(chance, 0, 3) == 0) {
        pb_free(input);
        input = input_from(pb_enum_name(input__kind, any_value(chance, &input__kind__descriptor)));
    }
    input->wait = any_value(chance, &wait__descriptor);
    input->failure->cause = any_value(chance, &failure__cause__descriptor);
    input->review->verdict = any_value(chance, &review__verdict__descriptor);
    input->proof->grade = any_value(chance, &proof__grade__descriptor);
    input->review->test_only = g_rand_boolean(chance);
    pb_set(&input->rebrief, g_rand_boolean(chance) ? "again" : "");
    return input;
}

static gboolean
accepts(const Task *task, const char *word, const TaskRules *rules)
{
    pb_autofree Task *copy = pb_copy(task);
    pb_autofree Input *input = input_from(word);

    return lifecycle_step(copy, input, rules, 0, NULL) && !pb_equal(copy, task);
}

static void
assert_owner_can_move(const Task *task, const TaskRules *rules)
{
    static const char *const moves[] = {
        [TASK__STATE__RESERVE] = "refill",
        [TASK__STATE__WAITING] = "ready",
        [TASK__STATE__QUEUED] = "start",
        [TASK__STATE__WORKING] = "interrupt",
        [TASK__STATE__REVIEWING] = "reviewed:pass",
        [TASK__STATE__GATING] = "commit",
        [TASK__STATE__BOARD] = "rework",
        [TASK__STATE__NEEDS_YOU] = "retry",
    };

    g_assert_cmpstr(task_owner(task), !=, "");
    g_assert_cmpint(wait_is_users(task->wait), ==, task->state == TASK__STATE__NEEDS_YOU);
    g_assert_true(accepts(task,
                          task->landing                       ? "land"
                          : task->wait == WAIT__DOUBTED_BRIEF ? "approve"
                                                              : moves[task->state],
                          rules));
}

/* What a task has bought since the user last allowed more, counted apart from its own counters. */
typedef struct {
    guint work_runs, excused;
} Tally;

static void
count(Tally *tally, const Task *before, const Task *after, const Input *input)
{
    gboolean allows_more =
        input->kind == INPUT__KIND__RETRY ||
        (input->kind == INPUT__KIND__ANSWER && before->state == TASK__STATE__NEEDS_YOU &&
         before->wait != WAIT__QUESTION);
    gboolean in_work = before->state == TASK__STATE__WORKING;
    gboolean broken_off = input->kind == INPUT__KIND__INTERRUPT ||
                          input->kind == INPUT__KIND__ASK ||
                          (before->has_message && after->state != TASK__STATE__WORKING);
    gboolean not_its_fault = input->kind == INPUT__KIND__FAIL &&
                             !failure_is_charged(input->failure) &&
                             (in_work || input->failure->cause == FAILURE__CAUSE__CONFLICT);

    gboolean asked_for_tests = after->asked_for_tests && !before->asked_for_tests;

    if (allows_more)
        *tally = (Tally){ 0 };
    else if (!in_work && after->state == TASK__STATE__WORKING && after->charged)
        tally->work_runs++;
    else if (before->charged && ((in_work && broken_off) || not_its_fault || asked_for_tests))
        tally->excused++;
}

static guint
walk(guint32 seed)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    const TaskRules rules = { g_rand_int_range(chance, 1, 5), g_rand_int_range(chance, 1, 7),
                              g_rand_boolean(chance), g_rand_boolean(chance) };
    pb_autofree Task *task = pb_new(task);
    pb_autofree Input *add = input_from(seed % 10 == 0 ? "add:branch" : "add");
    Tally tally = { 0 };
    guint states_seen = 0;

    add->reserve = g_rand_boolean(chance);
    g_assert_true(lifecycle_step(task, add, &rules, 0, NULL));
    for (guint i = 0; i < SEQUENCE_LENGTH && !task_is_final(task); i++) {
        pb_autofree Input *input = any_input(chance);
        pb_autofree Task *before = pb_copy(task);

        states_seen |= 1U << task->state;
        if (!lifecycle_step(task, input, &rules, i, NULL)) {
            g_assert_true(pb_equal(task, before));
            continue;
        }
        count(&tally, before, task, input);
        g_assert_cmpuint(tally.work_runs, <=, rules.attempts + tally.excused);
        g_assert_cmpuint(task->attempts - task->forgiven, <=, rules.attempts);
        if (!task_is_final(task))
            assert_owner_can_move(task, &rules);
    }
    return states_seen | 1U << task->state;
}

static void
test_no_sequence_strands_a_task_or_beats_the_cap(void)
{
    guint states_seen = 0;

    for (guint32 seed = 1; seed <= SEQUENCES; seed++)
        states_seen |= walk(seed);
    g_assert_cmphex(states_seen, ==, (2U << TASK__STATE__CANCELLED) - 2);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(stories); i++) {
        g_autofree char *path = g_strconcat("/lifecycle/", stories[i].name, NULL);

        g_test_add_data_func(path, &stories[i], test_story);
    }
    g_test_add_func("/lifecycle/no-sequence-strands-a-task-or-beats-the-cap",
                    test_no_sequence_strands_a_task_or_beats_the_cap);
    return g_test_run();
}
