/* The sections that count: reds, known failures, the board, alerts and spend. */
#include "report/outline.h"

#include "base/pb.h"
#include "base/text.h"

#include <string.h>

static const char *
number(ReportOutline *outline, guint64 value)
{
    return outline_printf(outline, "%" G_GUINT64_FORMAT, value);
}

static void
set_columns(OutlineSection *section, TableRow heading)
{
    memcpy(section->columns, heading.cells, sizeof section->columns);
}

static const char *
cause_in_words(const char *cause)
{
    static const char *const words[][2] = {
        { "red", "Failed a check" },
        { "red_together", "Failed only beside other work" },
        { "rejected", "Rejected in review" },
        { "partial", "Partly done, said the review" },
        { "empty", "Changed nothing" },
        { "agent", "The agent failed" },
        { "out_of_scope", "Went outside its scope" },
        { "unfit", "A secret or conflict markers" },
        { "untested", "Sent back for a test" },
        { "conflict", "Merge conflict" },
        { "no_verdict", "The review gave no verdict" },
        { "flaky", "Too flaky for a full green" },
        { "flaky_test", "A flaky test" },
        { "debt", "Already failing on the target" },
        { "environment", "The clock or the environment" },
        { "broken_check", "A broken check" },
        { "harness", "Nightshift or its machine" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_str_equal(words[i][0], cause))
            return words[i][1];
    return cause;
}

static void
add_reds(ReportOutline *outline, const Report *report)
{
    OutlineSection *section = outline_section(outline, AREA_FIGURES, "Reds by cause");
    guint total = 0;

    set_columns(section, (TableRow){ { "Cause", "Whose", "Times" } });
    if (report->gate_runs > 0)
        section->lead =
            outline_printf(outline, "The gate ran %s: %u green, %u red.",
                           outline_count(outline, report->gate_runs, "check"),
                           report->gate_runs - report->red_gate_runs, report->red_gate_runs);
    if (report->proof_runs > 0)
        section->lead =
            outline_join(outline, " ", section->lead,
                         outline_printf(outline, "Proof took %s.",
                                        outline_count(outline, report->proof_runs, "more run")));
    for (gsize i = 0; i < report->n_reds; i++) {
        const Report__Red *red = report->reds[i];

        total += red->count;
        outline_row(section, (TableRow){ { cause_in_words(red->cause),
                                           red->charged ? "the task's" : "no blame",
                                           number(outline, red->count) },
                                         red->count,
                                         red->charged ? TONE_BAD : TONE_QUIET });
    }
    if (report->n_reds > 1)
        outline_row(section, (TableRow){ { "All", "", number(outline, total) }, .is_total = TRUE });
}

static void
add_known_red(ReportOutline *outline, const Report *report, KnownRed__Kind kind, const char *title)
{
    OutlineSection *section = outline_section(outline, AREA_OUTCOMES, title);

    section->listed_by = "nightshift red";
    for (gsize i = 0; i < report->n_known_red; i++) {
        const KnownRed *known = report->known_red[i];
        const char *fix = text_is_empty(known->fix_task)
                              ? ""
                              : outline_printf(outline, "to be fixed by %s", known->fix_task);

        if (known->kind == kind)
            outline_entry(
                outline, section,
                (OutlineEntry){ .name = known->check,
                                .title = text_or(known->test, "as a whole"),
                                .details = outline_join(
                                    outline, " · ", report->n_repos > 1 ? known->repo : "", fix) });
    }
}

static void
add_unproved(ReportOutline *outline, const Report *report)
{
    OutlineSection *section = outline_section(outline, AREA_OUTCOMES, "Unproved checks");

    section->lead = "Nothing has shown that these can fail.";
    for (gsize i = 0; i < report->n_unproved; i++)
        outline_entry(
            outline, section,
            (OutlineEntry){ .tone = TONE_QUIET,
                            .name = report->unproved[i]->check,
                            .details = report->n_repos > 1 ? report->unproved[i]->repo : "",
                            .body = report->unproved[i]->reason });
}

static void
add_decisions(ReportOutline *outline, const Report *report)
{
    OutlineSection *section = outline_section(outline, AREA_FIGURES, "Board decisions");
    const Report__Turns *turns = report->turns;
    guint total = 0;

    set_columns(section, (TableRow){ { "Kind", "Times" } });
    if (turns->count > 0)
        section->lead =
            outline_printf(outline, "Its agent had %s, %u without an answer. %s ignored.",
                           outline_count(outline, turns->count, "turn"), turns->unanswered,
                           outline_count(outline, turns->noise, "stray line"));
    for (gsize i = 0; i < report->n_decisions; i++) {
        const Report__ActionCount *kind = report->decisions[i];

        total += kind->count;
        outline_row(section,
                    (TableRow){ { kind->name, number(outline, kind->count) }, kind->count });
    }
    if (report->n_decisions > 1 || (total == 0 && turns->count > 0))
        outline_row(section, (TableRow){ { "All", number(outline, total) }, .is_total = TRUE });
    for (gsize i = 0; i < report->n_refused_decisions; i++) {
        const Decision *decision = report->refused_decisions[i];
        const char *action = pb_enum_name(decision__action, decision->action);

        outline_entry(outline, section,
                      (OutlineEntry){ .tone = TONE_BAD,
                                      .name = decision->item,
                                      .title = outline_printf(outline, "%s was refused", action),
                                      .body = decision->refused });
    }
}

gboolean
outline_alarm_needs_person(const Report__Alarm *alarm)
{
    return alarm->cleared_at == 0 && alarm->alert->kind == ALERT__KIND__PERSON;
}

OutlineEntry
outline_alarm(ReportOutline *outline, const Report__Alarm *alarm)
{
    const Alert *alert = alarm->alert;
    gboolean open = alarm->cleared_at == 0;
    const char *opened = outline_time(outline, alert->opened_at, "%a %H:%M");
    const char *lasted = outline_duration(outline, alarm->cleared_at - alert->opened_at);

    return (OutlineEntry){
        .tone = open && alert->kind != ALERT__KIND__NOTICE ? TONE_WARN : TONE_QUIET,
        .name = alert->rule,
        .title = alert->subject,
        .details = open ? outline_printf(outline, "open since %s", opened)
                        : outline_printf(outline, "%s, cleared after %s", opened, lasted),
        .body = alert->message,
        .quote = alert->advice,
    };
}

static void
add_alerts(ReportOutline *outline, const Report *report)
{
    OutlineSection *section = outline_section(outline, AREA_OUTCOMES, "Alerts");

    for (gsize i = 0; i < report->n_alerts; i++)
        if (!outline_alarm_needs_person(report->alerts[i]))
            outline_entry(outline, section, outline_alarm(outline, report->alerts[i]));
    for (gsize i = 0; i < report->n_undelivered; i++) {
        const Report__Undelivered *lost = report->undelivered[i];

        outline_entry(outline, section,
                      (OutlineEntry){ .tone = TONE_BAD,
                                      .name = lost->rule,
                                      .title = lost->subject,
                                      .details = "the notification did not reach you",
                                      .body = lost->problem });
    }
}

/* Rounds the running `sum` and not each part, so that the cents shown add up to the total shown. */
static const char *
next_dollars(ReportOutline *outline, double *sum, double usd)
{
    gint64 cents_before = (gint64)(*sum * 100 + 0.5);

    *sum += usd;
    return outline_dollars(outline, (double)((gint64)(*sum * 100 + 0.5) - cents_before) / 100);
}

static const char *
spend_caveats(ReportOutline *outline, const Report__Spend *all)
{
    const char *estimated = outline_printf(outline, "%s of it is an estimate.",
                                           outline_dollars(outline, all->estimated_usd));
    const char *notional = outline_printf(outline, "Subscriptions covered another %s.",
                                          outline_dollars(outline, all->notional_usd));

    return outline_join(outline, " ", all->estimated_usd > 0 ? estimated : "",
                        all->notional_usd > 0 ? notional : "");
}

static TableRow
agent_row(ReportOutline *outline, const Report__Spend *spend, const char *dollars)
{
    return (TableRow){ { outline_printf(outline, "%s", spend->agent), number(outline, spend->runs),
                         outline_duration(outline, spend->busy_ms), dollars },
                       spend->cost_usd };
}

static void
add_spend_by_agent(ReportOutline *outline, const Report *report)
{
    OutlineSection *section = outline_section(outline, AREA_FIGURES, OUTLINE_SPEND_TITLE);
    Report__Spend all = { .agent = "All" };

    set_columns(section, (TableRow){ { "Agent", "Runs", "Busy", "Spend" } });
    for (gsize i = 0; i < report->n_spend; i++) {
        const Report__Spend *spend = report->spend[i];

        all.runs += spend->runs;
        all.busy_ms += spend->busy_ms;
        all.estimated_usd += spend->estimated_usd;
        all.notional_usd += spend->notional_usd;
        outline_row(section, agent_row(outline, spend,
                                       next_dollars(outline, &all.cost_usd, spend->cost_usd)));
    }
    section->lead = spend_caveats(outline, &all);

    TableRow total = agent_row(outline, &all, outline_dollars(outline, report->spend_usd));

    total.is_total = TRUE;
    if (report->n_spend > 1)
        outline_row(section, total);
}

static void
add_spend_by_outcome(ReportOutline *outline, const Report *report)
{
    OutlineSection *section = outline_section(outline, AREA_FIGURES, "Spend by outcome");
    const char *done = report->n_delivered > 0 ? "landed or delivered" : "landed";
    const TableRow parts[] = {
        { { outline_printf(outline, "Work that %s", report->n_delivered > 0 ? "is done" : done) },
          report->spend_on_done_usd,
          TONE_GOOD },
        { { "Other tasks" }, report->spend_on_others_usd, TONE_WARN },
        { { "Board and triage" }, report->spend_on_board_usd, TONE_QUIET },
    };
    gsize tasks_done = report->n_landed + report->n_delivered;
    double sum = 0;

    set_columns(section, (TableRow){ { "Spent on", "Spend" } });
    if (tasks_done > 0)
        section->lead =
            outline_printf(outline, "In all, %s for each task %s.",
                           outline_dollars(outline, report->spend_usd / tasks_done), done);
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++) {
        TableRow row = parts[i];

        row.cells[1] = next_dollars(outline, &sum, row.weight);
        outline_row(section, row);
    }
    outline_row(section, (TableRow){ { "All", outline_dollars(outline, report->spend_usd) },
                                     .is_total = TRUE });
}

void
outline_add_figures(ReportOutline *outline, const Report *report)
{
    add_reds(outline, report);
    add_known_red(outline, report, KNOWN_RED__KIND__DEBT,
                  "Trunk debt: already failing on the target");
    add_known_red(outline, report, KNOWN_RED__KIND__FLAKY, "Flaky tests");
    add_known_red(outline, report, KNOWN_RED__KIND__TIME_BOMB,
                  "Time bombs: passing now, failing soon");
    add_unproved(outline, report);
    outline_add_hosts(outline, report);
    add_decisions(outline, report);
    add_alerts(outline, report);
    add_spend_by_agent(outline, report);
    if (report->spend_usd > 0)
        add_spend_by_outcome(outline, report);
}
