/* The night as a picture: a track for each lane and for the gate, and the spend as it grew. */
#include "report/html/markup.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/text.h"

#define MOST_TICKS 7
/* A run is stamped a moment after it ends, so the next may seem to start before that. */
#define STAMP_LAG_MS 250

typedef struct {
    GString *page;
    ReportOutline *outline;
    gint64 from, length;
} TimelineChart;

/* Runs of one agent, or of one repository's gate, that do not overlap. */
typedef struct {
    const Report__Span *last;
    guint number;
    GString *bars;
} TimelineTrack;

static int
compare_owner(const Report__Span *one, const Report__Span *other)
{
    int order = text_is_empty(one->agent) - text_is_empty(other->agent); /* The gate comes last. */

    order = order != 0 ? order : g_strcmp0(one->agent, other->agent);
    return order != 0 ? order : g_strcmp0(one->repo, other->repo);
}

static int
compare_spans(gconstpointer a, gconstpointer b)
{
    const Report__Span *one = *(Report__Span *const *)a, *other = *(Report__Span *const *)b;
    int order = compare_owner(one, other);

    return order != 0 ? order : COMPARE(one->started_at, other->started_at);
}

static void
track_free(gpointer track)
{
    g_string_free(((TimelineTrack *)track)->bars, TRUE);
    g_free(track);
}

static TimelineTrack *
track_for(GPtrArray *tracks, const Report__Span *span)
{
    gint64 slack = MIN(STAMP_LAG_MS, (span->ended_at - span->started_at) / 2);
    guint number = 1;

    FOR_EACH (TimelineTrack, track, tracks) {
        if (compare_owner(track->last, span) != 0)
            continue;
        if (track->last->ended_at <= span->started_at + slack)
            return track;
        number++;
    }
    g_ptr_array_add(tracks, g_memdup2(&(TimelineTrack){ span, number, g_string_new(NULL) },
                                      sizeof(TimelineTrack)));
    return tracks->pdata[tracks->len - 1];
}

static void
put_bar(const TimelineChart *chart, GString *bars, const Report__Span *span)
{
    ReportOutline *outline = chart->outline;
    gint64 length = span->ended_at - span->started_at;

    markup(bars,
           "<i class=\"is-%s\" style=\"left:%s%%;width:%s%%\" title=\"%s (%s) %s, %s\">%s</i>\n",
           span->kind, PERCENT(span->started_at - chart->from, chart->length),
           PERCENT(length, chart->length), outline_printf(outline, "%s", span->subject), span->kind,
           outline_time(outline, span->started_at, "%H:%M"), outline_duration(outline, length),
           outline_printf(outline, "%s", span->subject));
}

static void
put_tracks(const TimelineChart *chart, const Report *report)
{
    g_autoptr(GPtrArray) spans = g_ptr_array_new();
    g_autoptr(GPtrArray) tracks = g_ptr_array_new_with_free_func(track_free);

    for (gsize i = 0; i < report->n_timeline; i++)
        g_ptr_array_add(spans, report->timeline[i]);
    g_ptr_array_sort(spans, compare_spans);
    FOR_EACH (Report__Span, span, spans) {
        TimelineTrack *track = track_for(tracks, span);

        track->last = span;
        put_bar(chart, track->bars, span);
    }
    FOR_EACH (TimelineTrack, track, tracks) {
        markup(chart->page, "<span class=\"label\">%s %s", text_or(track->last->agent, "gate"),
               report->n_repos > 1 ? track->last->repo : "");
        if (track->number > 1)
            markup(chart->page, " %u", track->number);
        g_string_append_printf(chart->page, "</span><div class=\"track\">%s</div>\n",
                               track->bars->str);
    }
}

/* Spans are listed as they ended, which is when their cost is known. */
static void
put_spend(const TimelineChart *chart, const Report *report)
{
    double spent = 0;

    markup(chart->page,
           "<span class=\"label\">spend<br><b>%s</b></span><svg class=\"spend\" role=\"img\" "
           "aria-label=\"Spend over the night\" viewBox=\"0 0 100 100\" "
           "preserveAspectRatio=\"none\"><path d=\"M0 100",
           outline_dollars(chart->outline, report->spend_usd));
    for (gsize i = 0; i < report->n_timeline; i++) {
        const Report__Span *span = report->timeline[i];

        spent += span->cost_usd;
        if (span->cost_usd > 0)
            markup(chart->page, "H%sV%s", PERCENT(span->ended_at - chart->from, chart->length),
                   PERCENT(report->spend_usd - spent, report->spend_usd));
    }
    markup(chart->page, "H100V100Z\"/></svg>\n");
}

static gint64
tick_step(gint64 length)
{
    static const gint64 seconds[] = { 1,   2,   5,    10,   30,   60,    120,   300,
                                      600, 900, 1800, 3600, 7200, 10800, 21600, 43200 };

    for (gsize i = 0; i < G_N_ELEMENTS(seconds); i++)
        if (length < seconds[i] * SECOND_MS * MOST_TICKS)
            return seconds[i] * SECOND_MS;
    return (length / MOST_TICKS / DAY_MS + 1) * DAY_MS;
}

static void
put_axis(const TimelineChart *chart)
{
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_local(chart->from / SECOND_MS);
    gint64 zone = start != NULL ? g_date_time_get_utc_offset(start) / 1000 : 0;
    gint64 step = tick_step(chart->length);
    const char *format = step < MINUTE_MS         ? "%H:%M:%S"
                         : step >= DAY_MS         ? "%-d %b"
                         : chart->length > DAY_MS ? "%a %H:%M"
                                                  : "%H:%M";

    markup(chart->page, "<span></span><div class=\"axis\">");
    for (gint64 at = step - (chart->from + zone) % step; at < chart->length; at += step)
        markup(chart->page, "<span style=\"left:%s%%\">%s</span>", PERCENT(at, chart->length),
               outline_time(chart->outline, chart->from + at, format));
    markup(chart->page, "</div>\n");
}

static void
put_legend(const TimelineChart *chart, const Report *report)
{
    static const char *const kinds[][2] = {
        { "research", "research" }, { "work", "work" },     { "review", "review" },
        { "board", "board" },       { "triage", "triage" }, { "green", "checks green" },
        { "red", "checks red" },    { "canary", "canary" }, { "proof", "proof" },
    };

    markup(chart->page, "<ul class=\"legend\">");
    for (gsize k = 0; k < G_N_ELEMENTS(kinds); k++) {
        guint count = 0;

        for (gsize i = 0; i < report->n_timeline; i++)
            count += g_str_equal(report->timeline[i]->kind, kinds[k][0]);
        if (count > 0)
            markup(chart->page, "<li class=\"is-%s\"><b>%u</b> %s</li>", kinds[k][0], count,
                   kinds[k][1]);
    }
    markup(chart->page, "</ul>");
}

/* Most bars are too short for their names, and neither a finger nor a keyboard can hover. */
static void
put_runs(const TimelineChart *chart, const Report *report)
{
    ReportOutline *outline = chart->outline;

    markup(chart->page, "<details class=\"runs\"><summary>Every run, by name</summary><ul>\n");
    for (gsize i = 0; i < report->n_timeline; i++) {
        const Report__Span *span = report->timeline[i];

        markup(chart->page,
               "<li class=\"line\"><span>%s</span><span class=\"facts\">%s · %s · %s · "
               "%s</span></li>\n",
               outline_printf(outline, "%s", text_or(span->subject, span->kind)), span->kind,
               text_or(span->agent, "gate"), outline_when(outline, report, span->started_at),
               outline_duration(outline, span->ended_at - span->started_at));
    }
    markup(chart->page, "</ul></details>");
}

void
markup_timeline(GString *page, ReportOutline *outline, const Report *report)
{
    gint64 from = G_MAXINT64, to = 0;

    if (report->n_timeline == 0)
        return;
    for (gsize i = 0; i < report->n_timeline; i++) {
        from = MIN(from, report->timeline[i]->started_at);
        to = MAX(to, report->timeline[i]->ended_at);
    }

    const TimelineChart *chart = &(TimelineChart){ page, outline, from, MAX(to - from, 1) };

    markup(page,
           "<section class=\"card\" id=\"timeline\"><h2>Timeline</h2><div class=\"timeline\">\n");
    put_tracks(chart, report);
    if (report->spend_usd > 0)
        put_spend(chart, report);
    put_axis(chart);
    markup(page, "</div>");
    put_legend(chart, report);
    put_runs(chart, report);
    markup(page, "</section>\n");
}
