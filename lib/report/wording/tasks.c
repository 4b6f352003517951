/* The sections about tasks: first what needs the user, then what became of everything. */
#include "report/outline.h"

#include "base/clock.h"
#include "base/pb.h"
#include "base/text.h"
#include "task/grade.h"

#define SEPARATOR " · "
#define HELD_TASKS_NAMED 8
#define APPROVALS_NAMED 5

typedef struct {
    ReportOutline *outline;
    const Report *report;
} TaskPage;

const char *
outline_when(ReportOutline *outline, const Report *report, gint64 at)
{
    const gboolean needs_day = text_is_empty(report->night) || at - report->since_at >= DAY_MS;

    return outline_time(outline, at, needs_day ? OUTLINE_DAY_AND_TIME : "%H:%M");
}

char *
report_count_needs(gsize tasks, gsize alerts)
{
    GString *words = g_string_new(NULL);

    if (tasks > 0)
        g_string_printf(words, "%zu task%s%s", tasks, text_plural(tasks), alerts > 0 ? ", " : "");
    if (alerts > 0)
        g_string_append_printf(words, "%zu alert%s", alerts, text_plural(alerts));
    return g_string_free(words, FALSE);
}

static const char *
effort_of(const TaskPage *page, const Report__Row *row)
{
    ReportOutline *outline = page->outline;
    const char *details = row->attempts > 1 ? outline_count(outline, row->attempts, "attempt") : "";

    if (row->rebriefs > 0)
        details = outline_join(outline, SEPARATOR, details,
                               outline_count(outline, row->rebriefs, "rebrief"));
    if (row->cost_usd > 0)
        details =
            outline_join(outline, SEPARATOR, details, outline_dollars(outline, row->cost_usd));
    return details;
}

/* A line for each of the first `most` sentences. */
static const char *
labelled_lines(ReportOutline *outline, const char *label, char *const *sentences, gsize count,
               gsize most)
{
    g_autoptr(GString) lines = g_string_new(NULL);

    for (gsize i = 0; i < MIN(count, most); i++)
        g_string_append_printf(lines, "%s\n",
                               outline_printf(outline, "%s: %s", label, sentences[i]));
    if (count > most)
        g_string_append_printf(lines, "%s: and %zu more", label, count - most);
    return g_string_chunk_insert(outline->strings, lines->str);
}

static OutlineEntry
entry_of(const TaskPage *page, const Report__Row *row, Tone tone)
{
    const char *repo = page->report->n_repos > 1 ? row->repo : "";

    return (OutlineEntry){
        .tone = tone,
        .commit = row->commit,
        .name = row->task,
        .title = g_str_equal(row->title, row->task) ? "" : row->title,
        .details = outline_join(page->outline, SEPARATOR, repo, effort_of(page, row)),
        .body = outline_join(page->outline, "\n", row->reason,
                             labelled_lines(page->outline, "You approved", row->approved,
                                            row->n_approved, APPROVALS_NAMED)),
        .cautions =
            labelled_lines(page->outline, "Caution", row->cautions, row->n_cautions, G_MAXSIZE),
        .advice = row->advice,
        .quote = row->evidence,
        .command = row->command,
    };
}

static void
add_rows(const TaskPage *page, OutlineSection *section, Report__Row *const *rows, gsize count,
         Tone tone)
{
    for (gsize i = 0; i < count; i++)
        outline_entry(page->outline, section, entry_of(page, rows[i], tone));
}

/* One entry for each cause, however many tasks it holds. The rows of a cause are neighbours. */
static void
add_held(const TaskPage *page, OutlineSection *section)
{
    Report__Row *const *held = page->report->held;

    for (gsize first = 0, end; first < page->report->n_held; first = end) {
        const char *names = "";

        for (end = first; end < page->report->n_held; end++) {
            if (!g_str_equal(held[end]->reason, held[first]->reason))
                break;
            if (end - first <= HELD_TASKS_NAMED)
                names = outline_join(page->outline, ", ", names,
                                     end - first < HELD_TASKS_NAMED ? held[end]->task : "…");
        }
        outline_entry(page->outline, section,
                      (OutlineEntry){
                          .tone = TONE_WARN,
                          .name = outline_printf(page->outline, "%s held up",
                                                 outline_count(page->outline, end - first, "task")),
                          .title = names,
                          .body = outline_join(page->outline, "\n", held[first]->reason,
                                               "Once that is put right:"),
                          .command = held[first]->command });
    }
}

static void
add_needs(const TaskPage *page)
{
    const Report *report = page->report;
    OutlineSection *section = outline_section(page->outline, AREA_ACTIONS, "Needs you");

    add_rows(page, section, report->needs_you, report->n_needs_you, TONE_WARN);
    add_held(page, section);

    const guint before_alerts = section->entries->len;

    for (gsize i = 0; i < report->n_alerts; i++)
        if (outline_alarm_needs_person(report->alerts[i]))
            outline_entry(page->outline, section, outline_alarm(page->outline, report->alerts[i]));

    g_autofree char *tally =
        report_count_needs(report->n_needs_you, section->entries->len - before_alerts);

    section->tally = outline_printf(page->outline, "%s", tally);
    for (gsize i = 0; i < report->n_repos; i++)
        if (!text_is_empty(report->repos[i]->problem))
            outline_entry(
                page->outline, section,
                (OutlineEntry){ .tone = TONE_BAD,
                                .name = report->repos[i]->name,
                                .title = "could not be read, so none of its work is counted",
                                .body = report->repos[i]->problem });
}

static void
add_try_by_hand(const TaskPage *page, OutlineSection *section, Report__Row *const *rows,
                gsize count)
{
    for (gsize i = 0; i < count; i++)
        if (!text_is_empty(rows[i]->try_by_hand))
            outline_entry(page->outline, section,
                          (OutlineEntry){ .name = rows[i]->task, .body = rows[i]->try_by_hand });
}

static const char *
change_summary(ReportOutline *outline, const Report__Row *row)
{
    const char *size = outline_printf(
        outline, "proof: %s" SEPARATOR "%s +%u −%u", pb_enum_name(proof__grade, row->proof),
        outline_count(outline, row->files, "file"), row->insertions, row->deletions);

    if (!row->tested)
        return outline_join(outline, SEPARATOR, size,
                            row->reviewed ? "reviewed, not tested" : "not tested");
    if (row->n_excused == 0)
        return size;
    return outline_printf(outline, "%s" SEPARATOR "%s excused", size,
                          outline_count(outline, row->n_excused, "known failure"));
}

/* Without `repo`, the rows that are on no repository's present target. */
static void
add_done(const TaskPage *page, const char *title, const char *repo, Report__Row *const *rows,
         gsize count)
{
    OutlineSection *section = outline_section(page->outline, AREA_OUTCOMES, title);

    for (gsize i = 0; i < count; i++) {
        gboolean is_on_target = rows == page->report->landed && !rows[i]->on_earlier_target;

        if (is_on_target ? g_strcmp0(rows[i]->repo, repo) != 0 : repo != NULL)
            continue;

        gboolean is_doubtful = grade_deserves_look(rows[i]->proof, rows[i]->n_cautions);
        OutlineEntry entry = entry_of(page, rows[i], is_doubtful ? TONE_WARN : TONE_GOOD);

        if (!text_is_empty(rows[i]->commit))
            entry.details =
                outline_join(page->outline, SEPARATOR, change_summary(page->outline, rows[i]),
                             repo != NULL ? effort_of(page, rows[i]) : entry.details);
        entry.details = outline_join(page->outline, SEPARATOR, entry.details,
                                     outline_when(page->outline, page->report, rows[i]->at));
        outline_entry(page->outline, section, entry);
    }
}

/* A section for each repository, starting with the one that has the least known landing. */
static void
add_landed(const TaskPage *page)
{
    const Report *report = page->report;
    g_autoptr(GHashTable) unlisted = g_hash_table_new(g_str_hash, g_str_equal);

    for (gsize i = 0; i < report->n_repos; i++)
        g_hash_table_insert(unlisted, report->repos[i]->name, report->repos[i]);
    for (gsize i = 0; i < report->n_landed; i++) {
        const Report__Repo *repo = g_hash_table_lookup(unlisted, report->landed[i]->repo);

        if (g_hash_table_remove(unlisted, report->landed[i]->repo))
            add_done(page,
                     outline_printf(page->outline, "Landed on %s in %s", repo->target, repo->name),
                     repo->name, report->landed, report->n_landed);
    }
    add_done(page, "Landed on an earlier target", NULL, report->landed, report->n_landed);
}

static void
add_unfinished(const TaskPage *page)
{
    OutlineSection *section = outline_section(page->outline, AREA_OUTCOMES, "Unfinished");

    for (gsize i = 0; i < page->report->n_unfinished; i++) {
        const Report__Row *row = page->report->unfinished[i];
        OutlineEntry entry = entry_of(page, row, TONE_PLAIN);

        entry.details = outline_join(page->outline, SEPARATOR, row->state, entry.details);
        outline_entry(page->outline, section, entry);
    }
}

static void
add_other_merges(const TaskPage *page)
{
    ReportOutline *outline = page->outline;
    OutlineSection *section = outline_section(outline, AREA_OUTCOMES, "Merges that were not ours");

    for (gsize i = 0; i < page->report->n_other_merges; i++) {
        const Report__Merge *merge = page->report->other_merges[i];
        gboolean claims = !text_is_empty(merge->claims);
        OutlineEntry entry = { .tone = claims ? TONE_BAD : TONE_PLAIN,
                               .commit = merge->commit,
                               .name = merge->author,
                               .title = merge->subject };

        entry.details =
            outline_join(outline, SEPARATOR, page->report->n_repos > 1 ? merge->repo : "",
                         outline_when(outline, page->report, merge->at));
        if (claims)
            entry.body = outline_printf(outline, "it claims to land %s, and is not counted: %s",
                                        merge->claims, text_or(merge->flaw, "it has no receipt"));
        outline_entry(outline, section, entry);
    }
}

void
outline_add_tasks(ReportOutline *outline, const Report *report)
{
    const TaskPage *page = &(TaskPage){ outline, report };

    add_needs(page);

    OutlineSection *by_hand = outline_section(outline, AREA_ACTIONS, "Try by hand");

    add_try_by_hand(page, by_hand, report->landed, report->n_landed);
    add_try_by_hand(page, by_hand, report->delivered, report->n_delivered);
    add_landed(page);
    add_done(page, "Delivered", NULL, report->delivered, report->n_delivered);
    add_rows(page, outline_section(outline, AREA_OUTCOMES, "Needed no change"), report->no_change,
             report->n_no_change, TONE_PLAIN);
    add_rows(page, outline_section(outline, AREA_OUTCOMES, "Landed, and undone since"),
             report->undone, report->n_undone, TONE_WARN);
    add_rows(page, outline_section(outline, AREA_OUTCOMES, "Claims that git does not back"),
             report->unbacked, report->n_unbacked, TONE_BAD);
    add_unfinished(page);
    add_rows(page, outline_section(outline, AREA_OUTCOMES, "Cancelled"), report->cancelled,
             report->n_cancelled, TONE_QUIET);
    add_other_merges(page);
}
