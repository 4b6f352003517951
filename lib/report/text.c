/* The report for a terminal. */
#include "report/outline.h"

#include "base/list.h"
#include "base/text.h"

#define INDENT "    "
#define MOST_OF_A_LIST 20

typedef struct {
    ReportWrite write;
    gpointer data;
} Pen;

/* Nothing at all for empty `text`. */
static void
put(const Pen *pen, const char *before, Tone tone, const char *text)
{
    if (text_is_empty(text))
        return;
    pen->write(pen->data, TONE_PLAIN, before);
    pen->write(pen->data, tone, text);
}

/* Every line is indented, so that no agent's words can pass for a part of the report. */
static void
put_lines(const Pen *pen, const char *before, Tone tone, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (char **line = lines; *line != NULL; line++)
        put(pen, before, tone, *line);
}

static void
put_entry(const Pen *pen, const Entry *entry)
{
    static const char *const marks[] = {
        [TONE_PLAIN] = "·", [TONE_STRONG] = "·", [TONE_QUIET] = "·",
        [TONE_GOOD] = "✓",  [TONE_WARN] = "!",   [TONE_BAD] = "✗",
    };

    put(pen, "\n  ", entry->tone, marks[entry->tone]);
    put(pen, " ", TONE_QUIET, entry->commit);
    put(pen, " ", TONE_STRONG, entry->name);
    put(pen, "  ", TONE_PLAIN, entry->title);
    put(pen, text_is_empty(entry->commit) ? "  " : "\n" INDENT, TONE_QUIET, entry->facts);
    put_lines(pen, "\n" INDENT, TONE_PLAIN, entry->body);
    put_lines(pen, "\n" INDENT "│ ", TONE_QUIET, entry->quote);
    put(pen, "\n" INDENT "$ ", TONE_STRONG, entry->command);
}

static void
put_entries(const Pen *pen, const Section *section)
{
    guint all = section->entries->len;
    guint shown = section->listed_by != NULL ? MIN(all, MOST_OF_A_LIST) : all;

    for (guint i = 0; i < shown; i++)
        put_entry(pen, section->entries->pdata[i]);
    if (shown < all) {
        g_autofree char *rest =
            g_strdup_printf("… and %u more: see `%s`", all - shown, section->listed_by);

        put(pen, "\n  ", TONE_QUIET, rest);
    }
}

static void
measure(const char *const *cells, glong *widths)
{
    for (gsize i = 0; i < TABLE_WIDEST && cells[i] != NULL; i++)
        widths[i] = MAX(widths[i], g_utf8_strlen(cells[i], -1));
}

static void
put_cells(const Pen *pen, Tone tone, const char *const *cells, const glong *widths)
{
    g_autoptr(GString) line = g_string_new(NULL);

    for (gsize i = 0; i < TABLE_WIDEST && cells[i] != NULL; i++) {
        int padding = (int)(widths[i] - g_utf8_strlen(cells[i], -1));

        if (i == 0)
            g_string_append_printf(line, "%s%*s", cells[i], padding, "");
        else
            g_string_append_printf(line, "  %*s%s", padding, "", cells[i]);
    }
    put(pen, "\n  ", tone, g_strchomp(line->str));
}

static void
put_table(const Pen *pen, const Section *section)
{
    glong widths[TABLE_WIDEST] = { 0 };

    measure(section->columns, widths);
    FOR_EACH (TableRow, row, section->rows)
        measure(row->cells, widths);
    put_cells(pen, TONE_QUIET, section->columns, widths);
    FOR_EACH (TableRow, row, section->rows)
        put_cells(pen, row->is_total ? TONE_STRONG : TONE_PLAIN, row->cells, widths);
}

void
report_text(const Report *report, ReportWrite write, gpointer data)
{
    g_autoptr(Outline) outline = outline_of(report);
    const Pen *pen = &(Pen){ write, data };

    put(pen, "", TONE_STRONG, outline->summary);
    put(pen, "\n", TONE_QUIET, outline->period);
    FOR_EACH (Section, section, outline->sections) {
        put(pen, "\n\n", TONE_STRONG, section->title);
        put(pen, "\n  ", TONE_PLAIN, section->lead);
        if (section->rows->len > 0)
            put_table(pen, section);
        put_entries(pen, section);
    }
    write(data, TONE_PLAIN, "\n");
}
