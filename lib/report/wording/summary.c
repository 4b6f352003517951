/* The head of the report: what it covers, and the night in one sentence. */
#include "report/outline.h"

#include "base/text.h"
#include "task/grade.h"

#define DAY_AND_TIME "%a %-d %b %H:%M"

static const char *
period_of(ReportOutline *outline, const Report *report)
{
    const char *start = outline_time(outline, report->since_at, DAY_AND_TIME);
    gint64 end_at = report->ended_at != 0 ? report->ended_at : report->made_at;
    const char *length = outline_duration(outline, end_at - report->since_at);

    if (text_is_empty(report->night))
        return outline_printf(outline, "Since %s (%s)%s", start, length,
                              report->from_git_alone ? ", from git alone: there is no other record"
                                                     : "");
    if (report->ended_at == 0)
        return outline_printf(outline, "Since %s (%s so far)", start, length);
    return outline_join(outline, ": ",
                        outline_printf(outline, "%s to %s (%s)", start,
                                       outline_time(outline, end_at, "%H:%M"), length),
                        outline_printf(outline, "%s", report->ended_because));
}

static void
add_shares(ReportOutline *outline, const Report *report)
{
    const OutcomeShare shares[] = {
        { "landed", "landed", report->n_landed },
        { "delivered", "delivered", report->n_delivered },
        { "no-change", "needed no change", report->n_no_change },
        { "needs-you", report->n_needs_you == 1 ? "needs you" : "need you", report->n_needs_you },
        { "held", "held up", report->n_held },
        { "undone", "undone since", report->n_undone },
        { "unbacked", "not backed by git", report->n_unbacked },
        { "unfinished", "unfinished", report->n_unfinished },
        { "cancelled", "cancelled", report->n_cancelled },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(shares); i++)
        if (shares[i].count > 0)
            g_array_append_val(outline->shares, shares[i]);
}

static const char *
summary_of(ReportOutline *outline, const Report *report)
{
    const char *list = report->n_landed + report->n_delivered == 0 ? "nothing landed" : "";
    const char *spend =
        report->spend_usd > 0
            ? outline_printf(outline, "%s spent.", outline_dollars(outline, report->spend_usd))
            : "";

    for (guint i = 0; i < outline->shares->len; i++) {
        const OutcomeShare *share = &g_array_index(outline->shares, OutcomeShare, i);

        list = outline_join(outline, ", ", list,
                            outline_printf(outline, "%zu %s", share->count, share->words));
    }
    return outline_printf(outline, "%s: %s. %s",
                          report->tasks > 0 ? outline_count(outline, report->tasks, "task")
                                            : "No tasks",
                          list, spend);
}

static const char *
looks_of(ReportOutline *outline, const Report *report)
{
    g_autofree char *looks =
        grade_count_looks(report_count_looks(report->landed, report->n_landed),
                          report_count_looks(report->delivered, report->n_delivered));

    return report->n_landed + report->deserve_a_look > 0 ? outline_printf(outline, "%s.", looks)
                                                         : "";
}

static const char *
headline_of(ReportOutline *outline, const Report *report)
{
    gsize done = report->n_landed + report->n_delivered;
    const char *verb = report->n_delivered == 0 ? "landed"
                       : report->n_landed == 0  ? "delivered"
                                                : "done";

    if (report->tasks == 0)
        return "No tasks";
    return outline_join(outline, ", for ",
                        outline_printf(outline, "%zu of %s %s", done,
                                       outline_count(outline, report->tasks, "task"), verb),
                        report->spend_usd > 0 ? outline_dollars(outline, report->spend_usd) : "");
}

ReportOutline *
outline_of(const Report *report)
{
    ReportOutline *outline = outline_new();

    add_shares(outline, report);
    outline->title = "Nightshift report";
    outline->period = period_of(outline, report);
    outline->summary = summary_of(outline, report);
    outline->looks = looks_of(outline, report);
    outline->headline = outline_join(outline, ". ", headline_of(outline, report), outline->looks);
    outline_add_tasks(outline, report);
    outline_add_figures(outline, report);
    for (guint i = outline->sections->len; i-- > 0;) {
        const OutlineSection *section = outline->sections->pdata[i];

        if (section->entries->len + section->rows->len == 0)
            g_ptr_array_remove_index(outline->sections, i);
    }
    return outline;
}
