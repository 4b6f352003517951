/* The store makes claims, and git settles them. */
#include "scene.h"

#include "base/clock.h"

#include <string.h>

#define assert_only(report, list, id)                                                              \
    G_STMT_START                                                                                   \
    {                                                                                              \
        g_assert_cmpuint((report)->n_##list, ==, 1);                                               \
        g_assert_cmpstr((report)->list[0]->task, ==, id);                                          \
    }                                                                                              \
    G_STMT_END

static Task *
landed_task(Scene *scene, const char *id)
{
    Task *task = scene_task(scene, id, TASK__STATE__LANDED);

    scene_land(scene, task);
    return task;
}

static void
test_claims(void)
{
    g_autoptr(Scene) scene = scene_new();
    const Task *real = landed_task(scene, "real");
    g_autofree char *start = scene_shell(scene, "git rev-parse HEAD^");

    scene_task(scene, "no-commit", TASK__STATE__LANDED);
    pb_set(&scene_task(scene, "an-ancestor", TASK__STATE__LANDED)->commit, start);
    pb_set(&scene_task(scene, "anothers-merge", TASK__STATE__LANDED)->commit, real->commit);
    pb_set(&scene_task(scene, "no-such-commit", TASK__STATE__DELIVERED)->commit, "0123abc");

    pb_autofree Report *report = scene_report(scene);
    g_autofree char *text = scene_text(report);

    assert_only(report, landed, "real");
    g_assert_cmpstr(report->landed[0]->commit, ==, real->commit);
    g_assert_cmpuint(report->landed[0]->insertions, ==, 3);
    g_assert_cmpuint(report->n_unbacked, ==, 4);
    g_assert_true(g_str_has_prefix(
        text, "5 tasks: 1 landed, 4 not backed by git. 0 landings deserve a look.\n"));
}

static void
test_store_behind(void)
{
    g_autoptr(Scene) scene = scene_new();
    Task *task = landed_task(scene, "crashed");

    task->state = TASK__STATE__GATING;
    pb_set(&task->commit, "");

    pb_autofree Report *report = scene_report(scene);

    assert_only(report, landed, "crashed");
    g_assert_cmpuint(report->tasks, ==, 1);
    g_assert_nonnull(strstr(report->landed[0]->reason, "still calls it gating"));
}

static void
test_earlier_nights(void)
{
    g_autoptr(Scene) scene = scene_new();
    gint64 before = scene->since_at - 1;

    landed_task(scene, "landed-a-moment-before")->moved_at = before;
    scene_task(scene, "cancelled-before", TASK__STATE__CANCELLED)->moved_at = before;
    scene_task(scene, "asked-before", TASK__STATE__NEEDS_YOU)->moved_at = before;

    pb_autofree Report *report = scene_report(scene);

    assert_only(report, needs_you, "asked-before");
    g_assert_cmpuint(report->tasks, ==, 1);
}

static void
test_published_late(void)
{
    g_autoptr(Scene) scene = scene_new();

    g_setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z", TRUE);
    landed_task(scene, "late");
    g_unsetenv("GIT_COMMITTER_DATE");

    pb_autofree Report *report = scene_report(scene);

    assert_only(report, landed, "late");
    g_assert_cmpuint(report->landed[0]->files, ==, 1);
}

static void
test_unreadable(void)
{
    g_autoptr(Scene) scene = scene_new();

    landed_task(scene, "unknown");
    g_free(scene_shell(scene, "git branch -m main other"));

    pb_autofree Report *report = scene_report(scene);
    g_autofree char *text = scene_text(report);

    assert_only(report, unbacked, "unknown");
    g_assert_cmpuint(report->n_landed, ==, 0);
    g_assert_nonnull(strstr(text, "Needs you\n  ✗ app  could not be read"));
}

static void
test_held(void)
{
    g_autoptr(Scene) scene = scene_new();

    for (guint i = 0; i < 3; i++) {
        Task *task = scene_task(scene, (const char[]){ 'a' + i, 0 }, TASK__STATE__QUEUED);

        task->wait = WAIT__LOGIN;
        pb_set(&task->reason, i == 1 ? "codex is logged out" : "claude is logged out");
    }

    pb_autofree Report *report = scene_report(scene);
    g_autofree char *text = scene_text(report);

    g_assert_nonnull(strstr(text, "! 2 tasks held up  a, c\n    claude is logged out\n"));
    g_assert_nonnull(strstr(text, "! 1 task held up  b\n    codex is logged out\n"));
}

static void
test_least_known_first(void)
{
    static const struct {
        const char *id;
        Proof__Grade grade;
        const char *caution;
        guint place;
    } landings[] = {
        { "prose", PROOF__GRADE__NO_CODE, NULL, 5 },
        { "fix", PROOF__GRADE__PROVED, NULL, 4 },
        { "refactoring", PROOF__GRADE__COVERED, NULL, 3 },
        { "stub", PROOF__GRADE__PROVED, "It adds a <b>TODO", 2 },
        { "slow", PROOF__GRADE__UNKNOWN, "Time ran out", 0 },
        { "bare", PROOF__GRADE__UNTESTED, "No test notices", 1 },
    };
    g_autoptr(Scene) scene = scene_new();

    for (gsize i = 0; i < G_N_ELEMENTS(landings); i++) {
        Task *task = scene_task(scene, landings[i].id, TASK__STATE__LANDED);

        task->proof = pb_new(proof);
        task->proof->grade = landings[i].grade;
        if (landings[i].caution != NULL)
            pb_append(task->proof, cautions, g_strdup(landings[i].caution));
        scene_land(scene, task);
        pb_clear(&task->proof); /* The report must have it from git. */
    }

    pb_autofree Report *report = scene_report(scene);
    g_autofree char *text = scene_text(report), *markdown = report_markdown(report);
    g_autofree char *html = report_html(report, NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(landings); i++) {
        g_assert_cmpstr(report->landed[landings[i].place]->task, ==, landings[i].id);
        g_assert_cmpint(report->landed[landings[i].place]->proof, ==, landings[i].grade);
    }
    g_assert_cmpuint(report->deserve_a_look, ==, 3);
    g_assert_true(g_str_has_prefix(text, "6 tasks: 6 landed. 3 landings deserve a look.\n"));
    g_assert_true(g_str_has_prefix(markdown, "# Nightshift report: 3 landings deserve a look.\n"));
    g_assert_nonnull(strstr(html, "3 landings deserve a look.</h1>"));
    g_assert_false(g_regex_match_simple("✓ \\w+ (slow|bare|stub)", text, 0, 0));
    g_assert_nonnull(strstr(text, "Caution: It adds a <b>TODO\n"));
    g_assert_nonnull(strstr(markdown, "Caution: It adds a \\<b\\>TODO\n"));
    g_assert_nonnull(strstr(html, "Caution: It adds a &lt;b&gt;TODO<"));
}

static void
test_no_change(void)
{
    g_autoptr(Scene) scene = scene_new();

    pb_set(&scene_task(scene, "green", TASK__STATE__DELIVERED)->no_change, "The suite passes.");

    pb_autofree Report *report = scene_report(scene);
    g_autofree char *text = scene_text(report);

    assert_only(report, no_change, "green");
    g_assert_true(g_str_has_prefix(text, "1 task: nothing landed, 1 needed no change.\n"));
    g_assert_nonnull(strstr(text, "Needed no change\n  · green\n    The suite passes.\n"));
}

static void
test_objections_in_short(void)
{
    g_autoptr(Scene) scene = scene_new();
    Task *task = scene_task(scene, "edits", TASK__STATE__NEEDS_YOU);

    task->wait = WAIT__APPROVAL;
    task->attempt = pb_new(attempt);
    task->proof = pb_new(proof);
    pb_set(&task->attempt->commit, "c1");
    pb_set(&task->proof->attempt, "c1");
    for (guint i = 0; i < 1000; i++) {
        Objection *objection = pb_new(objection);

        objection->kind = OBJECTION__KIND__OLD_TEST;
        pb_setf(&objection->subject, "test_%u", i);
        pb_set(&objection->evidence, "assert 3 == 2");
        pb_append(task->proof, objections, objection);
    }

    pb_autofree Report *report = scene_report(scene);
    g_autofree char *text = scene_text(report);

    g_assert_cmpuint(strlen(text), <, 4000);
    g_assert_true(g_regex_match_simple(
        "test_0.*assert 3 == 2.*show edits.*retry edits.*may_change_tests.*approve edits", text,
        G_REGEX_DOTALL, 0));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/outcomes/only-the-gates-merge-backs-a-claim", test_claims);
    g_test_add_func("/outcomes/git-counts-when-the-store-is-behind", test_store_behind);
    g_test_add_func("/outcomes/of-earlier-nights-only-needs-remain", test_earlier_nights);
    g_test_add_func("/outcomes/a-merge-written-before-the-night-is-measured", test_published_late);
    g_test_add_func("/outcomes/an-unreadable-target-backs-nothing", test_unreadable);
    g_test_add_func("/outcomes/held-tasks-are-grouped-by-cause", test_held);
    g_test_add_func("/outcomes/what-is-least-known-comes-first", test_least_known_first);
    g_test_add_func("/outcomes/no-change-is-listed-apart", test_no_change);
    g_test_add_func("/outcomes/a-held-task-has-its-objections-in-short", test_objections_in_short);
    return g_test_run();
}
