/* The report as one HTML page. */
#include "report/html/markup.h"

#include "base/list.h"
#include "base/text.h"

const char report_theme_css[] = {
#include "html/theme.css.inc"
};
static const char page_css[] = {
#include "html/page.css.inc"
};

static const char *const tones[] = {
    [TONE_PLAIN] = "plain", [TONE_STRONG] = "plain", [TONE_QUIET] = "quiet",
    [TONE_GOOD] = "good",   [TONE_WARN] = "warn",    [TONE_BAD] = "bad",
};

static void
put_entry(GString *page, const OutlineEntry *entry)
{
    markup(page, "<li class=\"entry %s\"><div class=\"line\"><span class=\"what\">",
           tones[entry->tone]);
    markup_text(page, "code", "commit", entry->commit);
    markup_text(page, "b", "name", entry->name);
    markup_text(page, "span", "title", entry->title);
    markup(page, "</span>");
    markup_text(page, "span", "facts", entry->details);
    markup(page, "</div>");
    markup_text(page, "p", "body", entry->body);
    markup_text(page, "p", "body cautions", entry->cautions);
    markup_text(page, "pre", "quote", entry->quote);
    markup_text(page, "p", "body advice", entry->advice);
    markup_text(page, "code", "command", entry->command);
    markup(page, "</li>\n");
}

static void
put_row(GString *page, const TableRow *row, double heaviest)
{
    markup(page, "<tr class=\"%s\"><th scope=\"row\">%s",
           row->is_total ? "total" : tones[row->tone], row->cells[0]);
    if (!row->is_total && heaviest > 0)
        markup(page, "<i class=\"bar\" style=\"width:%s%%\"></i>", PERCENT(row->weight, heaviest));
    markup(page, "</th>");
    for (gsize i = 1; i < TABLE_WIDEST && row->cells[i] != NULL; i++)
        markup(page, "<td>%s</td>", row->cells[i]);
    markup(page, "</tr>\n");
}

static void
put_table(GString *page, const OutlineSection *section)
{
    double heaviest = 0;

    markup(page, "<table><thead><tr>");
    for (gsize i = 0; i < TABLE_WIDEST && section->columns[i] != NULL; i++)
        markup(page, "<th scope=\"col\">%s</th>", section->columns[i]);
    markup(page, "</tr></thead><tbody>\n");
    FOR_EACH (TableRow, row, section->rows)
        heaviest = MAX(heaviest, row->is_total ? 0 : row->weight);
    FOR_EACH (TableRow, row, section->rows)
        put_row(page, row, heaviest);
    markup(page, "</tbody></table>\n");
}

static char *
anchor_of(const OutlineSection *section)
{
    return g_strcanon(g_ascii_strdown(section->title, -1), G_CSET_a_2_z G_CSET_DIGITS, '-');
}

/* A bar that stays at the foot of the screen, within a thumb's reach. */
static void
put_contents(GString *page, const ReportOutline *outline, const Report *report, const char *back)
{
    markup(page, "<nav aria-label=\"Sections\">");
    if (back != NULL)
        markup(page, "<a class=\"back\" href=\"%s\">← Dashboard</a>", back);
    if (report->n_timeline > 0)
        markup(page, "<a href=\"#timeline\">Timeline</a>");
    FOR_EACH (OutlineSection, section, outline->sections) {
        g_autofree char *anchor = anchor_of(section);

        markup(page, "<a href=\"#%s\">%s</a>", anchor, section->title);
    }
    markup(page, "</nav>\n");
}

static void
put_section(GString *page, const OutlineSection *section)
{
    g_autofree char *anchor = anchor_of(section);
    g_autofree char *count = g_strdup_printf("%u", section->entries->len);

    markup(page, "<section class=\"card\" id=\"%s\"><h2>%s", anchor, section->title);
    if (section->rows->len == 0)
        markup(page, " <span class=\"count\">%s</span>", text_or(section->tally, count));
    markup(page, "</h2>\n");
    markup_text(page, "p", "lead", section->lead);
    if (section->rows->len > 0)
        put_table(page, section);
    if (section->entries->len > 0) {
        markup(page, "<ul class=\"entries\">\n");
        FOR_EACH (OutlineEntry, entry, section->entries)
            put_entry(page, entry);
        markup(page, "</ul>");
    }
    markup(page, "</section>\n");
}

static void
put_area(GString *page, const ReportOutline *outline, PageArea area, const char *class)
{
    markup(page, "<div class=\"%s\">\n", class);
    FOR_EACH (OutlineSection, section, outline->sections)
        if (section->area == area)
            put_section(page, section);
    markup(page, "</div>\n");
}

static void
put_outcomes(GString *page, const GArray *shares)
{
    markup(page, "<div class=\"shares\" aria-hidden=\"true\">");
    for (guint i = 0; i < shares->len; i++)
        markup(page, "<i class=\"is-%s\" style=\"flex:%zu\"></i>",
               g_array_index(shares, OutcomeShare, i).key,
               g_array_index(shares, OutcomeShare, i).count);
    markup(page, "</div>\n<ul class=\"legend\">");
    for (guint i = 0; i < shares->len; i++) {
        const OutcomeShare *share = &g_array_index(shares, OutcomeShare, i);

        markup(page, "<li class=\"is-%s\"><b>%zu</b> %s</li>", share->key, share->count,
               share->words);
    }
    markup(page, "</ul>\n");
}

char *
report_html(const Report *report, const char *back)
{
    g_autoptr(ReportOutline) outline = outline_of(report);
    GString *page = g_string_new(NULL);

    markup(page,
           "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
           "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
           "<meta http-equiv=\"Content-Security-Policy\" "
           "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n"
           "<link rel=\"icon\" href=\"data:,\"><title>%s: %s</title>\n",
           outline->title, outline_join(outline, " ", outline->summary, outline->looks));
    g_string_append_printf(page, "<style>\n%s%s</style></head>\n", report_theme_css, page_css);
    markup(page, "<body><header><p class=\"brand\">%s</p><h1>%s</h1><p class=\"lead\">%s</p>\n",
           outline->title, outline->headline, outline->period);
    markup_text(page, "p", "phase", outline->phase);
    put_outcomes(page, outline->shares);
    markup(page, "</header><main>\n");
    put_area(page, outline, AREA_ACTIONS, "act");
    markup_timeline(page, outline, report);
    put_area(page, outline, AREA_OUTCOMES, "outcomes");
    put_area(page, outline, AREA_FIGURES, "figures");
    markup(page, "</main><footer>Counted from git on %s.</footer>\n",
           outline_time(outline, report->made_at, "%A %-d %B %Y at %H:%M"));
    put_contents(page, outline, report, back);
    markup(page, "</body></html>\n");
    return g_string_free(page, FALSE);
}
