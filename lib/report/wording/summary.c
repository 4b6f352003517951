/* The head of the report: what it covers, and the night in one sentence. */
#include "report/outline.h"

#include "base/text.h"
#include "report/phase.h"
#include "task/grade.h"

static const char *
period_of(ReportOutline *outline, const Report *report)
{
    const char *start = outline_time(outline, report->since_at, OUTLINE_DAY_AND_TIME);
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
                                       outline_when(outline, report, end_at), length),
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

/* A run that gave no price is charged an estimate, which is not known to have been spent. */
static const char *
spend_of(ReportOutline *outline, const Report *report)
{
    double estimated_usd = 0;

    for (gsize i = 0; i < report->n_spend; i++)
        estimated_usd += report->spend[i]->estimated_usd;
    return outline_printf(outline, "%s%s", estimated_usd > 0 ? "an estimated " : "",
                          outline_dollars(outline, report->spend_usd));
}

/* A night that is simply over needs no such line. */
static const char *
phase_of(ReportOutline *outline, const Report *report)
{
    if (report->phase == NULL ||
        (report->phase->kind == PHASE__KIND__STOPPED && report->n_unfinished + report->n_held == 0))
        return "";

    g_autofree char *line = phase_in_words(report->phase);

    return outline_printf(outline, "%s", line);
}

static const char *
summary_of(ReportOutline *outline, const Report *report)
{
    const char *list = report->n_landed + report->n_delivered == 0 ? "nothing landed" : "";
    g_autofree char *spend = report->spend_usd > 0
                                 ? g_strconcat(spend_of(outline, report), " spent.", NULL)
                                 : g_strdup("");

    *spend = g_ascii_toupper(*spend);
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
                        report->spend_usd > 0 ? spend_of(outline, report) : "");
}

ReportOutline *
outline_of(const Report *report)
{
    ReportOutline *outline = outline_new();

    add_shares(outline, report);
    outline->title = "Nightshift report";
    outline->period = period_of(outline, report);
    outline->phase = phase_of(outline, report);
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
