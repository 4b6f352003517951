#include "task/describe.h"

#include "base/pb.h"
#include "task/advice.h"
#include "task/evidence.h"
#include "task/grade.h"

#include <string.h>

static Task *
task_with_proof(void)
{
    Task *task = pb_new(task);

    pb_set(&task->id, "a b");
    task->brief = pb_new(brief);
    task->attempt = pb_new(attempt);
    task->proof = pb_new(proof);
    task->proof->grade = PROOF__GRADE__PROVED;
    pb_set(&task->attempt->commit, "c1");
    pb_set(&task->proof->attempt, "c1");
    return task;
}

static const Objection *
add_objection(Task *task, Objection__Kind kind, const char *subject)
{
    Objection *objection = pb_new(objection);

    objection->kind = kind;
    pb_set(&objection->subject, subject);
    pb_append(task->proof, objections, objection);
    return objection;
}

static void
test_news(void)
{
    pb_autofree Task *task = task_with_proof();

    task->state = TASK__STATE__DELIVERED;
    pb_set(&task->commit, "m1");
    pb_set(&task->reason, "a patch; take it with: nightshift apply a");
    pb_append(task->proof, cautions, g_strdup("It deletes\na.py."));

    g_autofree char *news = task_news(task);

    g_assert_cmpstr(
        news, ==,
        "a patch, proof: proved; take it with: nightshift apply a\nCaution: It deletes a.py.");
}

static void
test_approvals_are_what_was_overruled(void)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);

    for (int round = 0; round < 200; round++) {
        pb_autofree Task *task = task_with_proof();

        pb_set(&task->approved, "c1");
        for (int i = g_rand_int_range(dice, 0, 8); i > 0; i--) {
            const Objection *objection = add_objection(task, OBJECTION__KIND__PROTECTED,
                                                       (const char[]){ (char)('a' + i), 0 });

            if (g_rand_boolean(dice))
                pb_append(task, overruled, objection_key(objection));
        }

        g_autoptr(GPtrArray) approvals = task_approvals(task);

        g_assert_cmpuint(approvals->len, ==, task->n_overruled);
        for (guint i = 0; i < approvals->len; i++)
            g_assert_true(g_str_has_suffix(approvals->pdata[i], strchr(task->overruled[i], ' ')));
    }
}

static void
test_outdated_proof(void)
{
    pb_autofree Task *task = task_with_proof();

    add_objection(task, OBJECTION__KIND__OLD_TEST, "test_a");
    pb_set(&task->attempt->commit, "c2");

    json_t *whole = task_to_json(task);

    g_assert_null(json_object_get(whole, "proof"));
    g_assert_cmpuint(json_array_size(json_object_get(whole, "objections")), ==, 0);
    g_assert_cmpint(task_grade(task), ==, PROOF__GRADE__UNKNOWN);
    json_decref(whole);
}

static void
test_choices(void)
{
    static const struct {
        Objection__Kind kind;
        const char *submitted, *ending;
    } cases[] = {
        { OBJECTION__KIND__PROTECTED, "", "`nightshift retry 'a b'`." },
        { OBJECTION__KIND__OLD_TEST, "", "`may_change_tests: true` is not held for such tests." },
        { OBJECTION__KIND__LOST_TEST, "", "`may_remove_tests: true` is not held for such tests." },
        { OBJECTION__KIND__LOST_TEST, "c1", "`nightshift cancel 'a b'`." },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        pb_autofree Task *task = task_with_proof();

        task->wait = WAIT__APPROVAL;
        pb_set(&task->brief->commit, cases[i].submitted);
        add_objection(task, cases[i].kind, "it");

        g_autofree char *choices = advice_choices(task);

        g_assert_true(g_str_has_suffix(choices, cases[i].ending));
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/describe/news-of-a-landing-has-its-grade-and-cautions", test_news);
    g_test_add_func("/describe/approvals-are-what-was-overruled",
                    test_approvals_are_what_was_overruled);
    g_test_add_func("/describe/an-earlier-attempts-proof-is-not-shown", test_outdated_proof);
    g_test_add_func("/describe/advice-suits-the-objection", test_choices);
    return g_test_run();
}
