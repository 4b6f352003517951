#include "report/outline.h"

#include "base/clock.h"
#include "base/text.h"

#define LONGEST_LINE 2000

static void
free_section(gpointer data)
{
    OutlineSection *section = data;

    g_ptr_array_unref(section->entries);
    g_ptr_array_unref(section->rows);
    g_free(section);
}

ReportOutline *
outline_new(void)
{
    ReportOutline *outline = g_new0(ReportOutline, 1);

    outline->shares = g_array_new(FALSE, FALSE, sizeof(OutcomeShare));
    outline->sections = g_ptr_array_new_with_free_func(free_section);
    outline->strings = g_string_chunk_new(4096);
    return outline;
}

void
outline_free(ReportOutline *outline)
{
    if (outline == NULL)
        return;
    g_array_unref(outline->shares);
    g_ptr_array_unref(outline->sections);
    g_string_chunk_free(outline->strings);
    g_free(outline);
}

static const char *
adopt(ReportOutline *outline, char *text)
{
    const char *copy = g_string_chunk_insert(outline->strings, text);

    g_free(text);
    return copy;
}

static const char *
keep_line(ReportOutline *outline, const char *text)
{
    return adopt(outline, text_one_line(text, LONGEST_LINE));
}

static const char *
keep_lines(ReportOutline *outline, const char *text)
{
    return adopt(outline, g_strchomp(text_printable(text)));
}

const char *
outline_printf(ReportOutline *outline, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return keep_line(outline, text);
}

const char *
outline_count(ReportOutline *outline, guint64 count, const char *noun)
{
    return outline_printf(outline, "%" G_GUINT64_FORMAT " %s%s", count, noun, text_plural(count));
}

const char *
outline_time(ReportOutline *outline, gint64 at, const char *format)
{
    return adopt(outline, clock_format(at, format));
}

const char *
outline_duration(ReportOutline *outline, gint64 ms)
{
    return adopt(outline, clock_format_duration(ms));
}

char *
report_dollars(double usd)
{
    gint64 cents = (gint64)(usd * 100 + 0.5);

    return g_strdup_printf("$%" G_GINT64_FORMAT ".%02d", cents / 100, (int)(cents % 100));
}

const char *
outline_dollars(ReportOutline *outline, double usd)
{
    return adopt(outline, report_dollars(usd));
}

const char *
outline_join(ReportOutline *outline, const char *separator, const char *a, const char *b)
{
    if (text_is_empty(a) || text_is_empty(b))
        return text_or(a, text_or(b, ""));
    return adopt(outline, g_strconcat(a, separator, b, NULL));
}

OutlineSection *
outline_section(ReportOutline *outline, PageArea area, const char *title)
{
    OutlineSection *section = g_new(OutlineSection, 1);

    *section = (OutlineSection){ .area = area,
                                 .title = title,
                                 .lead = "",
                                 .tally = "",
                                 .entries = g_ptr_array_new_with_free_func(g_free),
                                 .rows = g_ptr_array_new_with_free_func(g_free) };
    g_ptr_array_add(outline->sections, section);
    return section;
}

void
outline_entry(ReportOutline *outline, OutlineSection *section, OutlineEntry entry)
{
    entry.commit = outline_printf(outline, "%.7s", text_or(entry.commit, ""));
    entry.name = keep_line(outline, entry.name);
    entry.title = keep_line(outline, entry.title);
    entry.details = keep_line(outline, entry.details);
    entry.body = keep_lines(outline, entry.body);
    entry.cautions = keep_lines(outline, entry.cautions);
    entry.advice = keep_line(outline, entry.advice);
    entry.quote = keep_lines(outline, entry.quote);
    entry.command = keep_line(outline, entry.command);
    g_ptr_array_add(section->entries, g_memdup2(&entry, sizeof entry));
}

void
outline_row(OutlineSection *section, TableRow row)
{
    g_ptr_array_add(section->rows, g_memdup2(&row, sizeof row));
}
