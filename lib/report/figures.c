/* What the events tell: reds, decisions, alerts, spend and the timeline. */
#include "report/input.h"

#include "base/list.h"
#include "base/pb.h"
#include "base/text.h"
#include "notify.pb-c.h"
#include "store/alerts.h"
#include "task/task.h"

typedef struct {
    Report *report;
    GHashTable *rows;   /* by task */
    GHashTable *done;   /* the rows that landed or were delivered */
    GHashTable *alarms; /* the latest for each alert id */
} EventCounter;

static void
index_rows(EventCounter *counter, Report__Row *const *rows, gsize size, gboolean done)
{
    for (gsize i = 0; i < size; i++) {
        g_hash_table_insert(counter->rows, rows[i]->task, rows[i]);
        if (done)
            g_hash_table_add(counter->done, rows[i]);
    }
}

static void
count_red(Report *report, const char *cause, gboolean charged)
{
    gsize i = 0;

    while (i < report->n_reds && !g_str_equal(report->reds[i]->cause, cause))
        i++;
    if (i == report->n_reds) {
        pb_append(report, reds, pb_new(report__red));
        pb_set(&report->reds[i]->cause, cause);
        report->reds[i]->charged = charged;
    }
    report->reds[i]->count++;
}

static void
count_decision(EventCounter *counter, const Decision *decision)
{
    Report *report = counter->report;
    const char *action = pb_enum_name(decision__action, decision->action);
    gsize i = 0;

    if (!text_is_empty(decision->refused)) {
        pb_append(report, refused_decisions, pb_copy(decision));
        return;
    }
    if (decision->held && !decision->approved) /* It comes again with the user's yes. */
        return;
    while (i < report->n_decisions && !g_str_equal(report->decisions[i]->name, action))
        i++;
    if (i == report->n_decisions) {
        pb_append(report, decisions, pb_new(report__action_count));
        pb_set(&report->decisions[i]->name, action);
    }
    report->decisions[i]->count++;
    for (gsize t = 0; decision->action == DECISION__ACTION__REBRIEF && t < decision->n_tasks; t++) {
        Report__Row *row = g_hash_table_lookup(counter->rows, decision->tasks[t]);

        if (row != NULL)
            row->rebriefs++;
    }
}

static Report__Span *
add_span(Report *report, const char *kind, const char *subject, gint64 started_at, gint64 ended_at)
{
    Report__Span *span = pb_new(report__span);

    pb_set(&span->kind, kind);
    pb_set(&span->subject, subject);
    span->started_at = MIN(MAX(started_at, report->since_at), ended_at);
    span->ended_at = ended_at;
    pb_append(report, timeline, span);
    return span;
}

static Report__Spend *
spend_of(Report *report, const char *agent)
{
    for (gsize i = 0; i < report->n_spend; i++)
        if (g_str_equal(report->spend[i]->agent, agent))
            return report->spend[i];

    Report__Spend *spend = pb_new(report__spend);

    pb_set(&spend->agent, agent);
    pb_append(report, spend, spend);
    return spend;
}

static void
count_run(EventCounter *counter, const RunSummary *run, gint64 ended_at)
{
    Report *report = counter->report;
    Report__Row *row = g_hash_table_lookup(counter->rows, run->task);
    Report__Spend *spend = spend_of(report, run->agent);
    Report__Span *span =
        add_span(report, pb_enum_name(run__role, run->role), run->task, run->started_at, ended_at);

    pb_set(&span->agent, run->agent);
    span->cost_usd = run->cost_usd;
    spend->runs++;
    spend->tokens += run->tokens;
    spend->busy_ms += span->ended_at - span->started_at;
    spend->cost_usd += run->cost_usd;
    spend->estimated_usd += run->estimated ? run->cost_usd : 0;
    spend->notional_usd += run->notional_usd;

    report->spend_usd += run->cost_usd;
    if (row != NULL)
        row->cost_usd += run->cost_usd;
    if (text_is_empty(run->task))
        report->spend_on_board_usd += run->cost_usd;
    else if (g_hash_table_contains(counter->done, row))
        report->spend_on_done_usd += run->cost_usd;
    else
        report->spend_on_others_usd += run->cost_usd;
}

/* A canary is meant to be red, and so are many of proof's runs. Neither counts as red or green. */
static void
count_gate_run(Report *report, const GateRun *run, gint64 ended_at)
{
    const char *apart = run->for_proof                        ? "proof"
                        : g_str_equal(run->purpose, "canary") ? "canary"
                                                              : NULL;
    g_autofree char *tasks = text_join(", ", run->tasks, run->n_tasks);
    Report__Span *span = add_span(report, text_or(apart, run->green ? "green" : "red"), "",
                                  run->started_at, ended_at);

    pb_setf(&span->subject, "%s on %s", run->check, text_or(tasks, "the target"));
    pb_set(&span->repo, run->repo);
    report->proof_runs += run->for_proof;
    report->gate_runs += apart == NULL;
    report->red_gate_runs += apart == NULL && !run->green;
}

/* A red that is a task's own is counted as that task's failure. */
static void
count_gate_red(Report *report, GateRun__Cause cause)
{
    if (cause == GATE_RUN__CAUSE__FLAKY)
        count_red(report, "flaky_test", FALSE);
    else if (cause != GATE_RUN__CAUSE__TASK && cause != GATE_RUN__CAUSE__TOGETHER)
        count_red(report, pb_enum_name(gate_run__cause, cause), FALSE);
}

/* One opened before the night is first met as it clears, or among those that are still open. */
static void
count_alert(EventCounter *counter, const Alert *alert, gint64 cleared_at)
{
    char *id = alerts_id(alert->rule, alert->subject);
    Report__Alarm *alarm = g_hash_table_lookup(counter->alarms, id);

    if (alarm == NULL || alarm->alert->opened_at != alert->opened_at) {
        alarm = pb_new(report__alarm);
        pb_append(counter->report, alerts, alarm);
    }
    pb_set_message(&alarm->alert, alert);
    alarm->cleared_at = cleared_at;
    g_hash_table_replace(counter->alarms, id, alarm);
}

static void
count_event(EventCounter *counter, const Event *event)
{
    const Failure *failure = event->transition != NULL ? event->transition->failure : NULL;

    if (failure != NULL)
        count_red(counter->report, pb_enum_name(failure__cause, failure->cause),
                  failure_is_charged(failure));
    if (event->run != NULL)
        count_run(counter, event->run, event->at);
    if (event->gate_run != NULL && event_is(event, EVENT_GATE_RUN))
        count_gate_run(counter->report, event->gate_run, event->at);
    if (event->gate_run != NULL && event_is(event, EVENT_GATE_RED))
        count_gate_red(counter->report, event->gate_run->cause);
    if (event->decision != NULL)
        count_decision(counter, event->decision);
    if (event->alert != NULL)
        count_alert(counter, event->alert, event_is(event, EVENT_ALERT_CLEAR) ? event->at : 0);
    counter->report->turns->count += event_is(event, EVENT_TURN_END);
}

static void
add_undelivered(Report *report, const Notification *notification)
{
    Report__Undelivered *undelivered = pb_new(report__undelivered);

    pb_set(&undelivered->rule, notification->rule);
    pb_set(&undelivered->subject, notification->subject);
    pb_set(&undelivered->problem, notification->last_error);
    pb_append(report, undelivered, undelivered);
}

static int
compare_known_red(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    const KnownRed *one = *(KnownRed *const *)a, *other = *(KnownRed *const *)b;
    int order = (int)one->kind - (int)other->kind;

    order = order != 0 ? order : g_strcmp0(one->check, other->check);
    return order != 0 ? order : g_strcmp0(one->test, other->test);
}

/* Up to the latest event: a run that was cut off with its night did not go on until now. */
static void
add_open_spans(Report *report, const ReportInput *input)
{
    if (input->events->len == 0)
        return;

    const Event *latest = input->events->pdata[input->events->len - 1];

    FOR_EACH (Run, run, input->running) {
        Report__Span *span = add_span(report, pb_enum_name(run__role, run->role), run->task,
                                      run->started_at, latest->at);

        pb_set(&span->agent, run->agent);
    }
}

static gboolean
is_still_a_check(const Config *config, const CheckRecord *record)
{
    const RepoConfig *repo = config_repo(config, record->repo);

    for (gsize i = 0; repo != NULL && i < repo->n_checks; i++)
        if (g_str_equal(repo->checks[i]->name, record->check))
            return TRUE;
    return FALSE;
}

static void
count_records(EventCounter *counter, const ReportInput *input)
{
    Report *report = counter->report;

    FOR_EACH (Alert, alert, input->alerts)
        count_alert(counter, alert, 0);
    FOR_EACH (Turn, turn, input->turns) {
        if (report_covers(input, turn->started_at)) {
            report->turns->unanswered += !text_is_empty(turn->failure);
            report->turns->noise += turn->noise;
        }
    }
    FOR_EACH (Notification, notification, input->notifications)
        if (!text_is_empty(notification->last_error))
            add_undelivered(report, notification);
    FOR_EACH (CheckRecord, record, input->check_records)
        if (!record->proved && is_still_a_check(input->config, record))
            pb_append(report, unproved, pb_copy(record));
    FOR_EACH (KnownRed, known, input->known_red)
        pb_append(report, known_red, pb_copy(known));
    if (report->n_known_red > 0)
        g_qsort_with_data(report->known_red, (int)report->n_known_red, sizeof(KnownRed *),
                          compare_known_red, NULL);
}

void
figures_count(Report *report, const ReportInput *input)
{
    g_autoptr(GHashTable) rows = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) alarms = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EventCounter *counter = &(EventCounter){ report, rows, done, alarms };

    index_rows(counter, report->cancelled, report->n_cancelled, FALSE);
    index_rows(counter, report->no_change, report->n_no_change, FALSE);
    index_rows(counter, report->undone, report->n_undone, FALSE);
    index_rows(counter, report->unbacked, report->n_unbacked, FALSE);
    index_rows(counter, report->unfinished, report->n_unfinished, FALSE);
    index_rows(counter, report->held, report->n_held, FALSE);
    index_rows(counter, report->needs_you, report->n_needs_you, FALSE);
    index_rows(counter, report->delivered, report->n_delivered, TRUE);
    index_rows(counter, report->landed, report->n_landed, TRUE);
    report->turns = pb_new(report__turns);
    FOR_EACH (Event, event, input->events)
        count_event(counter, event);
    add_open_spans(report, input);
    count_records(counter, input);
}
