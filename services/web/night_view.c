#include "night_view.h"

#include "base/list.h"
#include "night.pb-c.h"
#include "report/outline.h"
#include "task/grade.h"

#define MOST_UNSEEN 100

typedef struct {
    const Report *report;
    ReportOutline *outline;
    GHashTable *seen;
    guint rows;
} NightPage;

static json_t *
listing(const NightPage *page, Report__Row *const *rows, gsize count)
{
    json_t *shown = json_array();

    for (gsize i = 0; i < MIN(count, page->rows); i++) {
        g_autoptr(json_t) more =
            json_pack("{ss sb sb}", "when", outline_when(page->outline, page->report, rows[i]->at),
                      "seen", g_hash_table_contains(page->seen, rows[i]->task), "deserves_look",
                      grade_deserves_look(rows[i]->proof, rows[i]->n_cautions));
        json_t *row = json_from_message(rows[i]);

        json_object_update(row, more);
        json_array_append_new(shown, row);
    }
    return json_pack("{so sI}", "rows", shown, "count", (json_int_t)count);
}

/* The finished work that is still to be reviewed, in the order of the lists. */
static json_t *
review_of(const NightPage *page)
{
    const Report *report = page->report;
    const struct {
        Report__Row **rows;
        gsize count;
    } lists[] = { { report->landed, report->n_landed },
                  { report->delivered, report->n_delivered },
                  { report->no_change, report->n_no_change } };
    json_t *next = json_array();
    int all = 0, left = 0;

    for (gsize list = 0; list < G_N_ELEMENTS(lists); list++) {
        for (gsize i = 0; i < lists[list].count; i++) {
            const Report__Row *row = lists[list].rows[i];

            if (*row->state == '\0') /* Only git knows it, so it has no page. */
                continue;
            all++;
            if (!g_hash_table_contains(page->seen, row->task) && ++left <= MOST_UNSEEN)
                json_array_append_new(next, json_text(row->task));
        }
    }
    return json_pack("{si si so}", "all", all, "left", left, "next", next);
}

static json_t *
shares_of(const ReportOutline *outline)
{
    json_t *shares = json_array();

    for (guint i = 0; i < outline->shares->len; i++) {
        const OutcomeShare *share = &g_array_index(outline->shares, OutcomeShare, i);

        json_array_append_new(shares, json_pack("{ss ss sI}", "key", share->key, "words",
                                                share->words, "count", (json_int_t)share->count));
    }
    return shares;
}

static json_t *
spend_of(const ReportOutline *outline)
{
    enum { AGENT, RUNS, BUSY, DOLLARS };
    json_t *rows = json_array();
    const char *caveat = "";

    FOR_EACH (OutlineSection, section, outline->sections) {
        if (!g_str_equal(section->title, OUTLINE_SPEND_TITLE))
            continue;
        caveat = section->lead;
        FOR_EACH (TableRow, row, section->rows)
            json_array_append_new(rows,
                                  json_pack("{ss ss ss}", "agent", row->cells[AGENT], "runs",
                                            row->cells[RUNS], "dollars", row->cells[DOLLARS]));
    }
    return json_pack("{so ss}", "rows", rows, "caveat", caveat);
}

static json_t *
choices_of(ReportOutline *outline, const GPtrArray *nights)
{
    json_t *choices = json_array();

    FOR_EACH (Night, night, nights)
        json_array_append_new(
            choices, json_pack("{so ss}", "id", json_text(night->id), "start",
                               outline_time(outline, night->started_at, OUTLINE_DAY_AND_TIME)));
    return choices;
}

static json_t *
problems_of(const Report *report)
{
    json_t *problems = json_array();

    for (gsize i = 0; i < report->n_repos; i++)
        if (*report->repos[i]->problem != '\0')
            json_array_append_new(problems, json_from_message(report->repos[i]));
    return problems;
}

json_t *
night_view(const Report *report, const GPtrArray *nights, GHashTable *seen, guint rows)
{
    g_autoptr(ReportOutline) outline = outline_of(report);
    const NightPage *page = &(NightPage){ report, outline, seen, rows };
    json_t *lists =
        json_pack("{so so so so so}", "landed", listing(page, report->landed, report->n_landed),
                  "delivered", listing(page, report->delivered, report->n_delivered), "no_change",
                  listing(page, report->no_change, report->n_no_change), "undone",
                  listing(page, report->undone, report->n_undone), "unbacked",
                  listing(page, report->unbacked, report->n_unbacked));

    return json_pack("{so ss ss si so so so so so so}", "id", json_text(report->night), "headline",
                     outline->headline, "period", outline->period, "tasks", report->tasks, "nights",
                     choices_of(outline, nights), "shares", shares_of(outline), "spend",
                     spend_of(outline), "review", review_of(page), "problems", problems_of(report),
                     "lists", lists);
}
