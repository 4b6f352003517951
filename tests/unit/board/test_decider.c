#include "base/pb.h"
#include "decider/items.h"
#include "decider/rules.h"

static const TaskRules limits = { .attempts = 3, .repeats = 6, .review = TRUE };

static Task *
failed_task(const char *id, Failure__Cause cause, guint attempts, const char *summary)
{
    Task *task = pb_new(task);

    pb_set(&task->id, id);
    task->state = TASK__STATE__BOARD;
    task->attempts = attempts;
    task->brief = pb_new(brief);
    task->failure = pb_new(failure);
    task->failure->cause = cause;
    pb_set(&task->failure->summary, summary);
    return task;
}

static void
test_rules_settle_what_they_can(void)
{
    static const struct {
        Failure__Cause cause;
        guint attempts;
        gboolean is_item;
    } cases[] = {
        { FAILURE__CAUSE__CONFLICT, 2, FALSE }, { FAILURE__CAUSE__RED, 1, FALSE },
        { FAILURE__CAUSE__EMPTY, 1, FALSE },    { FAILURE__CAUSE__REJECTED, 1, FALSE },
        { FAILURE__CAUSE__PARTIAL, 1, TRUE },   { FAILURE__CAUSE__RED, 2, TRUE },
        { FAILURE__CAUSE__FLAKY, 1, TRUE },     { FAILURE__CAUSE__HARNESS, 1, TRUE },
        { FAILURE__CAUSE__UNFIT, 1, FALSE },    { FAILURE__CAUSE__UNFIT, 2, TRUE },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        pb_autofree Task *task = failed_task("a", cases[i].cause, cases[i].attempts, "");

        g_assert_cmpint(rules_reason_to_retry(task, TRUE) == NULL, ==, cases[i].is_item);
        g_assert_nonnull(rules_reason_to_retry(task, FALSE));
    }
}

static void
test_merge_has_one_case(void)
{
    static const struct {
        Failure__Cause cause;
        Review__Verdict verdict;
        gboolean test_only, allowed, is_claim, has_objection;
    } cases[] = {
        { FAILURE__CAUSE__PARTIAL, REVIEW__VERDICT__PARTIAL, TRUE, TRUE },
        { FAILURE__CAUSE__PARTIAL, REVIEW__VERDICT__PARTIAL, FALSE, FALSE },
        { FAILURE__CAUSE__REJECTED, REVIEW__VERDICT__REJECT, TRUE, FALSE },
        { FAILURE__CAUSE__RED, REVIEW__VERDICT__PASS, TRUE, FALSE },
        { FAILURE__CAUSE__EMPTY, REVIEW__VERDICT__PARTIAL, TRUE, FALSE },
        { FAILURE__CAUSE__UNFIT, REVIEW__VERDICT__PARTIAL, TRUE, FALSE },
        { FAILURE__CAUSE__PARTIAL, REVIEW__VERDICT__PARTIAL, TRUE, FALSE, .is_claim = TRUE },
        { FAILURE__CAUSE__PARTIAL, REVIEW__VERDICT__PARTIAL, TRUE, FALSE, .has_objection = TRUE },
    };
    Decision merge = DECISION__INIT;

    merge.action = DECISION__ACTION__MERGE;
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        pb_autofree Task *task = failed_task("a", cases[i].cause, 1, "");

        task->review = pb_new(review);
        task->review->verdict = cases[i].verdict;
        task->review->test_only = cases[i].test_only;
        task->attempt = cases[i].is_claim ? NULL : pb_new(attempt);
        task->proof = pb_new(proof);
        if (task->attempt != NULL)
            pb_set(&task->attempt->commit, "c1");
        pb_set(&task->proof->attempt, "c1");
        if (cases[i].has_objection)
            pb_append(task->proof, objections, pb_new(objection));

        g_autofree char *objection = rules_objection(&merge, task, &limits);

        g_assert_cmpint(objection == NULL, ==, cases[i].allowed);
    }
}

static void
test_parts_keep_the_bounds_and_do_not_split(void)
{
    pb_autofree Task *task = failed_task("a", FAILURE__CAUSE__RED, 2, "");
    Decision split = DECISION__INIT;

    split.action = DECISION__ACTION__REBRIEF;
    split.briefs = (char *[]){ "one", "---\nscope: ['**']\nmode: push\n---\ntwo" };
    split.n_briefs = 2;
    task->brief->mode = MODE__DIFF;
    pb_append(task->brief, scope, g_strdup("src/**"));

    pb_autofree Brief *part = rules_part(&split, task, 1);

    g_assert_cmpstr(part->after[0], ==, "a-part-1");
    g_assert_cmpint(part->mode, ==, MODE__DIFF);
    g_assert_cmpuint(part->n_scope, ==, 1);
    g_assert_cmpstr(part->scope[0], ==, "src/**");
    g_assert_null(rules_objection(&split, task, &limits));
    pb_set(&task->parent, "whole");

    g_autofree char *objection = rules_objection(&split, task, &limits);

    g_assert_nonnull(objection);
}

static void
test_oldest_items_come_first_and_grouped(void)
{
    static const char *const summaries[][2] = { { "new", "lint failed" },
                                                { "b", "b: test_db timed out after 31.2s" },
                                                { "other", "test_ui failed" },
                                                { "a", "a: test_db timed out after 30.9s" } };
    g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func(pb_free);
    g_autoptr(GPtrArray) alerts = g_ptr_array_new();
    pb_autofree Turn *turn = pb_new(turn);

    for (int i = 0; i < 4; i++) {
        Task *task = failed_task(summaries[i][0], FAILURE__CAUSE__RED, 2, summaries[i][1]);

        task->moved_at = 100 - i;
        g_ptr_array_add(tasks, task);
    }
    items_gather(turn, tasks, alerts, 2);
    g_assert_cmpuint(turn->n_items, ==, 2);
    g_assert_cmpstr(turn->items[0]->id, ==, "group:1");
    g_assert_cmpuint(turn->items[0]->n_members, ==, 2);
    g_assert_cmpstr(turn->items[0]->members[1]->id, ==, "b");
    g_assert_cmpstr(turn->items[1]->id, ==, "other");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/decider/rules-settle-what-they-can", test_rules_settle_what_they_can);
    g_test_add_func("/decider/merge-has-one-case", test_merge_has_one_case);
    g_test_add_func("/decider/parts-keep-the-bounds", test_parts_keep_the_bounds_and_do_not_split);
    g_test_add_func("/decider/oldest-first-and-grouped", test_oldest_items_come_first_and_grouped);
    return g_test_run();
}
