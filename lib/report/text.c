/* The report for a terminal. */
#include "report/outline.h"

#include "base/list.h"
#include "base/text.h"

#define INDENT "    "
#define MOST_OF_A_LIST 20

typedef struct {
    ReportWrite write;
    gpointer data;
} TextWriter;

/* Nothing at all for empty `text`. */
static void
put(const TextWriter *writer, const char *before, Tone tone, const char *text)
{
    if (text_is_empty(text))
        return;
    writer->write(writer->data, TONE_PLAIN, before);
    writer->write(writer->data, tone, text);
}

/* Every line is indented, so that no agent's words can pass for a part of the report. */
static void
put_lines(const TextWriter *writer, const char *before, Tone tone, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (char **line = lines; *line != NULL; line++)
        put(writer, before, tone, *line);
}

static void
put_entry(const TextWriter *writer, const OutlineEntry *entry)
{
    static const char *const marks[] = {
        [TONE_PLAIN] = "·", [TONE_STRONG] = "·", [TONE_QUIET] = "·",
        [TONE_GOOD] = "✓",  [TONE_WARN] = "!",   [TONE_BAD] = "✗",
    };

    put(writer, "\n  ", entry->tone, marks[entry->tone]);
    put(writer, " ", TONE_QUIET, entry->commit);
    put(writer, " ", TONE_STRONG, entry->name);
    put(writer, "  ", TONE_PLAIN, entry->title);
    put(writer, text_is_empty(entry->commit) ? "  " : "\n" INDENT, TONE_QUIET, entry->details);
    put_lines(writer, "\n" INDENT, TONE_PLAIN, entry->body);
    put_lines(writer, "\n" INDENT, TONE_WARN, entry->cautions);
    put_lines(writer, "\n" INDENT "│ ", TONE_QUIET, entry->quote);
    put(writer, "\n" INDENT, TONE_PLAIN, entry->advice);
    put(writer, "\n" INDENT "$ ", TONE_STRONG, entry->command);
}

static void
put_entries(const TextWriter *writer, const OutlineSection *section)
{
    guint all = section->entries->len;
    guint shown = section->listed_by != NULL ? MIN(all, MOST_OF_A_LIST) : all;

    for (guint i = 0; i < shown; i++)
        put_entry(writer, section->entries->pdata[i]);
    if (shown < all) {
        g_autofree char *rest =
            g_strdup_printf("… and %u more: see `%s`", all - shown, section->listed_by);

        put(writer, "\n  ", TONE_QUIET, rest);
    }
}

static void
measure(const char *const *cells, glong *widths)
{
    for (gsize i = 0; i < TABLE_WIDEST && cells[i] != NULL; i++)
        widths[i] = MAX(widths[i], g_utf8_strlen(cells[i], -1));
}

static void
put_cells(const TextWriter *writer, Tone tone, const char *const *cells, const glong *widths)
{
    g_autoptr(GString) line = g_string_new(NULL);

    for (gsize i = 0; i < TABLE_WIDEST && cells[i] != NULL; i++) {
        int padding = (int)(widths[i] - g_utf8_strlen(cells[i], -1));

        if (i == 0)
            g_string_append_printf(line, "%s%*s", cells[i], padding, "");
        else
            g_string_append_printf(line, "  %*s%s", padding, "", cells[i]);
    }
    put(writer, "\n  ", tone, g_strchomp(line->str));
}

static void
put_table(const TextWriter *writer, const OutlineSection *section)
{
    glong widths[TABLE_WIDEST] = { 0 };

    measure(section->columns, widths);
    FOR_EACH (TableRow, row, section->rows)
        measure(row->cells, widths);
    put_cells(writer, TONE_QUIET, section->columns, widths);
    FOR_EACH (TableRow, row, section->rows)
        put_cells(writer, row->is_total ? TONE_STRONG : TONE_PLAIN, row->cells, widths);
}

void
report_text(const Report *report, ReportWrite write, gpointer data)
{
    g_autoptr(ReportOutline) outline = outline_of(report);
    const TextWriter *writer = &(TextWriter){ write, data };

    put(writer, "", TONE_STRONG, outline->summary);
    put(writer, " ", report->deserve_a_look > 0 ? TONE_WARN : TONE_STRONG, outline->looks);
    put(writer, "\n", TONE_QUIET, outline->period);
    put(writer, "\n", TONE_PLAIN, outline->phase);
    FOR_EACH (OutlineSection, section, outline->sections) {
        put(writer, "\n\n", TONE_STRONG, section->title);
        put(writer, "\n  ", TONE_PLAIN, section->lead);
        if (section->rows->len > 0)
            put_table(writer, section);
        put_entries(writer, section);
    }
    write(data, TONE_PLAIN, "\n");
}
