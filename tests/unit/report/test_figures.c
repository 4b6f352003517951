/* The figures add up, as data and as printed; and agents' words stay text in every format. */
#include "scene.h"

#include "base/clock.h"
#include "base/list.h"
#include "notify.pb-c.h"
#include "report/outline.h"

#include <string.h>

#define NIGHTS 40

typedef struct {
    guint tasks, runs, reds, decisions;
    double usd;
} Totals;

static const char *
any_task(const Scene *scene, GRand *random)
{
    gint32 i = g_rand_int_range(random, -1, (gint32)scene->tasks->len);

    return i < 0 ? "" : ((const Task *)scene->tasks->pdata[i])->id;
}

static void
add_run(Scene *scene, GRand *random, Totals *totals)
{
    RunSummary *run = scene_event(scene, "run.end")->run = pb_new(run_summary);

    pb_set(&run->task, any_task(scene, random));
    pb_setf(&run->agent, "agent-%d", g_rand_int_range(random, 0, 5));
    run->started_at = scene->since_at;
    run->cost_usd = g_rand_double(random);
    totals->runs++;
    totals->usd += run->cost_usd;
}

/* The gate tells of a task's own red twice. */
static void
add_red(Scene *scene, GRand *random, Totals *totals)
{
    GateRun *red = scene_event(scene, "gate.red")->gate_run = pb_new(gate_run);

    red->cause = g_rand_int_range(random, GATE_RUN__CAUSE__TASK, GATE_RUN__CAUSE__BROKEN_CHECK + 1);
    if (red->cause <= GATE_RUN__CAUSE__TOGETHER) {
        Transition *step = scene_event(scene, "task")->transition = pb_new(transition);

        step->failure = pb_new(failure);
        step->failure->cause = FAILURE__CAUSE__RED;
    }
    totals->reds++;
}

/* One that waits for a yes is told of twice. */
static void
add_decision(Scene *scene, GRand *random, Totals *totals)
{
    Decision *decision = scene_event(scene, "decision")->decision = pb_new(decision);

    decision->action = g_rand_int_range(random, 0, DECISION__ACTION__RETRY + 1);
    decision->held = g_rand_boolean(random);
    if (decision->held)
        (scene_event(scene, "decision")->decision = pb_copy(decision))->approved = TRUE;
    else if (g_rand_boolean(random))
        pb_set(&decision->refused, "not allowed");
    totals->decisions++;
}

static Totals
make_night(Scene *scene, GRand *random)
{
    Totals totals = { .tasks = scene->tasks->len + g_rand_int_range(random, 0, 20) };

    while (scene->tasks->len < totals.tasks) {
        g_autofree char *id = g_strdup_printf("task-%u", scene->tasks->len);

        scene_task(scene, id, g_rand_int_range(random, 1, TASK__STATE__CANCELLED + 1))->wait =
            g_rand_boolean(random) ? WAIT__LOGIN : WAIT__NOTHING;
    }
    for (gint32 i = g_rand_int_range(random, 1, 30); i > 0; i--) {
        add_run(scene, random, &totals);
        add_red(scene, random, &totals);
        add_decision(scene, random, &totals);
    }
    return totals;
}

static void
check_model(const Report *report, Totals want)
{
    Totals got = { .decisions = report->n_refused_decisions };

    for (gsize i = 0; i < report->n_spend; i++) {
        got.runs += report->spend[i]->runs;
        got.usd += report->spend[i]->cost_usd;
    }
    for (gsize i = 0; i < report->n_reds; i++)
        got.reds += report->reds[i]->count;
    for (gsize i = 0; i < report->n_decisions; i++)
        got.decisions += report->decisions[i]->count;
    g_assert_cmpuint(report->tasks, ==, want.tasks);
    g_assert_cmpuint(got.runs, ==, want.runs);
    g_assert_cmpuint(report->n_timeline, ==, want.runs);
    g_assert_cmpuint(got.reds, ==, want.reds);
    g_assert_cmpuint(got.decisions, ==, want.decisions);
    g_assert_cmpfloat_with_epsilon(got.usd, want.usd, 1e-9);
    g_assert_cmpfloat_with_epsilon(report->spend_usd, want.usd, 1e-9);
    g_assert_cmpfloat_with_epsilon(report->spend_on_done_usd, report->landed[0]->cost_usd, 1e-9);
    g_assert_cmpfloat_with_epsilon(report->spend_on_done_usd + report->spend_on_others_usd +
                                       report->spend_on_board_usd,
                                   want.usd, 1e-9);
}

/* Returns whether the table has a total. */
static gboolean
check_last_column(const OutlineSection *section)
{
    gsize last = g_strv_length((char **)section->columns) - 1;
    double sum = 0;

    FOR_EACH (TableRow, row, section->rows) {
        double figure = g_ascii_strtod(row->cells[last] + (*row->cells[last] == '$'), NULL);

        if (row->is_total) {
            g_assert_cmpfloat_with_epsilon(sum, figure, 1e-6);
            return TRUE;
        }
        sum += figure;
    }
    return FALSE;
}

static void
test_figures_add_up(void)
{
    g_autoptr(Scene) scene = scene_new();
    guint tables = 0;

    scene_land(scene, scene_task(scene, "real", TASK__STATE__LANDED));
    for (guint seed = 0; seed < NIGHTS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);

        g_ptr_array_set_size(scene->tasks, 1);
        g_ptr_array_set_size(scene->events, 0);

        Totals totals = make_night(scene, random);
        pb_autofree Report *report = scene_report(scene);
        g_autoptr(ReportOutline) outline = outline_of(report);

        check_model(report, totals);
        FOR_EACH (OutlineSection, section, outline->sections)
            tables += check_last_column(section);
    }
    g_assert_cmpuint(tables, >, 3 * NIGHTS);
}

static Alert *
alert_of(const char *rule, gint64 opened_at)
{
    Alert *alert = pb_new(alert);

    pb_set(&alert->rule, rule);
    alert->opened_at = opened_at;
    return alert;
}

static void
test_alerts(void)
{
    g_autoptr(Scene) scene = scene_new();

    scene_event(scene, "alert.clear")->alert = alert_of("from-last-night", 1);
    scene_event(scene, "alert.open")->alert = alert_of("twice", 2);
    scene_event(scene, "alert.clear")->alert = alert_of("twice", 2);
    scene_event(scene, "alert.open")->alert = alert_of("twice", 3);
    scene_event(scene, "alert.escalate")->alert = alert_of("twice", 3);
    g_ptr_array_add(scene->alerts, alert_of("twice", 3));

    pb_autofree Report *report = scene_report(scene);

    g_assert_cmpuint(report->n_alerts, ==, 3);
    g_assert_cmpint(report->alerts[0]->cleared_at, >, 0);
    g_assert_cmpint(report->alerts[1]->cleared_at, >, 0);
    g_assert_cmpint(report->alerts[2]->cleared_at, ==, 0);
}

static void
test_canary(void)
{
    g_autoptr(Scene) scene = scene_new();

    pb_set(&(scene_event(scene, "gate.run")->gate_run = pb_new(gate_run))->purpose, "canary");
    (scene_event(scene, "gate.run")->gate_run = pb_new(gate_run))->green = TRUE;
    (scene_event(scene, "gate.run")->gate_run = pb_new(gate_run))->for_proof = TRUE;

    pb_autofree Report *report = scene_report(scene);

    g_assert_cmpuint(report->proof_runs, ==, 1);
    g_assert_cmpuint(report->gate_runs, ==, 1);
    g_assert_cmpuint(report->red_gate_runs, ==, 0);
    g_assert_cmpstr(report->timeline[0]->kind, ==, "canary");
}

static void
test_rebriefs(void)
{
    g_autoptr(Scene) scene = scene_new();

    scene_land(scene, scene_task(scene, "restated", TASK__STATE__LANDED));
    for (guint i = 0; i < 3; i++) {
        Decision *decision = scene_event(scene, "decision")->decision = pb_new(decision);

        decision->action = DECISION__ACTION__REBRIEF;
        pb_append(decision, tasks, g_strdup("restated"));
        pb_set(&decision->refused, i == 0 ? "it has no brief" : "");
    }

    pb_autofree Report *report = scene_report(scene);
    g_autofree char *text = scene_text(report);

    g_assert_nonnull(strstr(text, "restated\n    proof: proved · 1 file +3 −0 · 2 rebriefs · "));
    g_assert_nonnull(strstr(text, "rebrief was refused\n    it has no brief"));
}

static void
test_known_red(void)
{
    g_autoptr(Scene) scene = scene_new();

    for (guint i = 0; i < 51; i++) {
        KnownRed *known = pb_new(known_red);

        pb_set(&known->check, "lint");
        pb_setf(&known->test, "file-%02u", i);
        known->kind = i == 50 ? KNOWN_RED__KIND__FLAKY : KNOWN_RED__KIND__DEBT;
        g_ptr_array_add(scene->known_red, known);
    }

    pb_autofree Report *report = scene_report(scene);
    g_autofree char *text = scene_text(report), *html = report_html(report, NULL);

    g_assert_nonnull(strstr(text, "file-19\n  … and 30 more: see `nightshift red`\n\n"
                                  "Flaky tests\n  · lint  file-50\n"));
    g_assert_nonnull(strstr(html, "file-49"));
}

static void
test_turns(void)
{
    g_autoptr(Scene) scene = scene_new();

    for (guint i = 0; i < 3; i++) { /* The first is last night's. */
        Turn *turn = pb_new(turn);

        turn->started_at = scene->since_at + i - 1;
        turn->noise = 2;
        pb_set(&turn->failure, i < 2 ? "it timed out" : "");
        g_ptr_array_add(scene->turns, turn);
    }
    scene_event(scene, "turn.end");
    scene_event(scene, "turn.end");

    pb_autofree Report *report = scene_report(scene);
    g_autofree char *text = scene_text(report);

    g_assert_nonnull(strstr(text, "had 2 turns, 1 without an answer. 4 stray lines ignored."));
}

static void
test_undelivered(void)
{
    g_autoptr(Scene) scene = scene_new();

    for (guint i = 0; i < 2; i++) { /* The first is only on its way. */
        Notification *notification = pb_new(notification);

        pb_set(&notification->rule, "needs-you");
        pb_setf(&notification->subject, "task-%u", i);
        pb_set(&notification->last_error, i > 0 ? "the server said 500" : "");
        g_ptr_array_add(scene->notifications, notification);
    }

    pb_autofree Report *report = scene_report(scene);
    g_autofree char *text = scene_text(report);

    g_assert_cmpuint(report->n_undelivered, ==, 1);
    g_assert_nonnull(strstr(text, "needs-you  task-1  the notification did not reach you\n"
                                  "    the server said 500\n"));
}

static void
test_unproved(void)
{
    g_autoptr(Scene) scene = scene_new();
    RepoConfig *repo = scene->config->repos[0];
    const char *const names[] = { "sharp", "blind", "removed" };

    for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
        CheckRecord *record = pb_new(check_record);

        pb_set(&record->repo, repo->name);
        pb_set(&record->check, names[i]);
        pb_set(&record->reason, "it passed on a broken copy");
        record->proved = i == 0;
        g_ptr_array_add(scene->check_records, record);
    }
    for (guint i = 0; i < 2; i++) {
        pb_append(repo, checks, pb_new(check_config));
        pb_set(&repo->checks[i]->name, names[i]);
    }

    pb_autofree Report *report = scene_report(scene);
    g_autofree char *text = scene_text(report);

    g_assert_cmpuint(report->n_unproved, ==, 1);
    g_assert_nonnull(strstr(text, "Unproved checks\n"));
    g_assert_nonnull(strstr(text, "blind\n    it passed on a broken copy\n"));
}

static void
test_words_stay_text(void)
{
    static const char words[] = "<b>bold</b> \033]0;title\a [a](https://example.com) @someone "
                                "fixes #12 GH-12 www.example.com\nLanded on main\n```\n# Heading";
    g_autoptr(Scene) scene = scene_new();
    Task *task = scene_task(scene, "asks", TASK__STATE__NEEDS_YOU);
    RunSummary *run = scene_event(scene, "run.end")->run = pb_new(run_summary);

    pb_set(&task->brief->title, words);
    pb_set(&task->reason, words);
    pb_set(&run->agent, words);
    pb_set(&run->task, "\"><b>");

    pb_autofree Report *report = scene_report(scene);
    g_autofree char *text = scene_text(report), *markdown = report_markdown(report);
    g_autofree char *html = report_html(report, NULL);

    g_assert_nonnull(strstr(text, "<b>bold</b>"));
    g_assert_false(g_regex_match_simple("\033|\a|\nLanded", text, 0, 0));
    g_assert_nonnull(strstr(markdown, "\\<b\\>bold"));
    g_assert_false(
        g_regex_match_simple("\033|<b>|\\[a\\]|://|@s|#12|GH-1|www\\.|```|\n# H", markdown, 0, 0));
    g_assert_nonnull(strstr(html, "&lt;b&gt;bold"));
    g_assert_false(g_regex_match_simple("\033|<b>bold|<b> \\(", html, 0, 0));
}

static void
test_markdown_fits(void)
{
    g_autoptr(Scene) scene = scene_new();

    scene_task(scene, "asks", TASK__STATE__NEEDS_YOU);
    for (guint i = 0; i < 1000; i++) {
        g_autofree char *id = g_strdup_printf("task-%u", i);

        scene_task(scene, id, TASK__STATE__WAITING);
    }

    pb_autofree Report *report = scene_report(scene);
    g_autofree char *whole = report_markdown(report), *cut = report_markdown_within(report, 2000);

    g_assert_nonnull(strstr(whole, "task-999"));
    g_assert_cmpuint(strlen(cut), <=, 2000);
    g_assert_nonnull(strstr(cut, "nightshift retry asks"));
    g_assert_nonnull(strstr(cut, "and 938 more"));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/figures/add-up-to-the-cent", test_figures_add_up);
    g_test_add_func("/figures/an-alert-counts-once-for-each-time-it-opens", test_alerts);
    g_test_add_func("/figures/a-canary-or-a-mutant-is-no-red", test_canary);
    g_test_add_func("/figures/a-task-shows-its-rebriefs", test_rebriefs);
    g_test_add_func("/figures/only-tonights-board-turns-count", test_turns);
    g_test_add_func("/figures/a-notification-that-failed-is-told", test_undelivered);
    g_test_add_func("/figures/an-unproved-check-is-named-with-why", test_unproved);
    g_test_add_func("/formats/trunk-debt-does-not-flood-the-terminal", test_known_red);
    g_test_add_func("/formats/agents-words-stay-text", test_words_stay_text);
    g_test_add_func("/formats/markdown-is-cut-to-fit-and-says-so", test_markdown_fits);
    return g_test_run();
}
