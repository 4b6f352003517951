/* The report as GitHub's Markdown, in which no agent's words format, link, mention or close. */
#include "report/outline.h"

#include "base/list.h"
#include "base/text.h"

#include <string.h>

/* Unseen, and it parts "@" from a name, "#" from a number and ":" from the rest of a link. */
#define WORD_JOINER "&#8288;"

static gboolean
follows(const char *text, const char *at, const char *word)
{
    gsize length = strlen(word);

    return (gsize)(at - text) >= length && g_ascii_strncasecmp(at - length, word, length) == 0;
}

/* Whether GitHub would make a link of what comes after `at`, escaped or not. */
static gboolean
starts_link(const char *text, const char *at)
{
    return *at == '@' || *at == '#' || g_str_has_prefix(at, "://") ||
           (*at == '-' && follows(text, at, "GH")) || (*at == 'w' && follows(text, at, "ww"));
}

static void
put_text(GString *page, const char *text)
{
    for (const char *at = text; *at != '\0'; at++) {
        gboolean starts_line = at == text || at[-1] == '\n';

        if (*at == '\n') {
            g_string_append(page, "<br>");
            continue;
        }
        if (strchr("\\`*_[]<>|~&#$", *at) != NULL || (starts_line && g_ascii_ispunct(*at)))
            g_string_append_c(page, '\\');
        g_string_append_c(page, *at);
        if (starts_link(text, at))
            g_string_append(page, WORD_JOINER);
    }
}

/* Nothing at all for empty `text`. */
static void
put(GString *page, const char *before, const char *text, const char *after)
{
    if (text_is_empty(text))
        return;
    g_string_append(page, before);
    put_text(page, text);
    g_string_append(page, after);
}

/* Indented within a list item: unlike a fence, nothing in the text can end it. */
static void
put_code(GString *page, const char *text)
{
    if (*text != '\0')
        g_string_append_c(page, '\n');
    text_append_indented(page, "      ", text);
}

static void
put_entry(GString *page, const OutlineEntry *entry)
{
    g_string_append(page, "-");
    put(page, " ", entry->commit, "");
    put(page, " **", entry->name, "**");
    put(page, " ", entry->title, "");
    put(page, " (", entry->details, ")");
    put(page, "<br>", entry->body, "");
    put(page, "<br>", entry->cautions, "");
    put(page, "<br>", entry->advice, "");
    g_string_append_c(page, '\n');
    put_code(page, entry->quote);
    put_code(page, entry->command);
}

static void
put_cells(GString *page, const char *const *cells, const char *emphasis)
{
    for (gsize i = 0; i < TABLE_WIDEST && cells[i] != NULL; i++) {
        g_string_append(page, "| ");
        put(page, emphasis, cells[i], emphasis);
        g_string_append_c(page, ' ');
    }
    g_string_append(page, "|\n");
}

static void
put_table(GString *page, const OutlineSection *section)
{
    put_cells(page, section->columns, "");
    for (gsize i = 0; i < TABLE_WIDEST && section->columns[i] != NULL; i++)
        g_string_append(page, i == 0 ? "|---" : "|--:");
    g_string_append(page, "|\n");
    FOR_EACH (TableRow, row, section->rows)
        put_cells(page, row->cells, row->is_total ? "**" : "");
    if (section->entries->len > 0)
        g_string_append_c(page, '\n');
}

static char *
render(const ReportOutline *outline, guint most_entries)
{
    GString *page = g_string_new(NULL);

    put(page, "# ", outline->title, "");
    put(page, ": ", outline->looks, "");
    g_string_append_c(page, '\n');
    put(page, "\n**", outline->summary, "**\n");
    put(page, "\n", outline->period, "\n");
    put(page, "\n", outline->phase, "\n");
    FOR_EACH (OutlineSection, section, outline->sections) {
        guint shown = MIN(section->entries->len, most_entries);

        put(page, "\n## ", section->title, "\n\n");
        put(page, "", section->lead, "\n\n");
        if (section->rows->len > 0)
            put_table(page, section);
        for (guint i = 0; i < shown; i++)
            put_entry(page, section->entries->pdata[i]);
        if (shown < section->entries->len)
            g_string_append_printf(page, "- … and %u more: see `nightshift report`\n",
                                   section->entries->len - shown);
    }
    return g_string_free(page, FALSE);
}

char *
report_markdown(const Report *report)
{
    return report_markdown_within(report, G_MAXSIZE);
}

char *
report_markdown_within(const Report *report, gsize most)
{
    g_autoptr(ReportOutline) outline = outline_of(report);
    guint entries = 0;

    FOR_EACH (OutlineSection, section, outline->sections)
        entries = MAX(entries, section->entries->len);
    for (;; entries /= 2) {
        g_autofree char *page = render(outline, entries);

        if (strlen(page) <= most || entries == 0)
            return g_steal_pointer(&page);
    }
}
