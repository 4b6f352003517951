/*
 * A report in words, before it has a format: the terminal, Markdown and HTML all say this.
 * Every string is printable, and only an entry's `body`, `cautions` and `quote` span lines.
 */
#pragma once

#include "report/report.h"

#define TABLE_WIDEST 5
#define OUTLINE_SPEND_TITLE "Spend by agent"
#define OUTLINE_DAY_AND_TIME "%a %-d %b %H:%M"

/* Any string but the name may be empty. */
typedef struct {
    Tone tone;
    const char *commit, *name, *title;
    const char *details;  /* small print */
    const char *body;     /* the question, the cause or the fate */
    const char *cautions; /* a line each */
    const char *quote;    /* a tool's output */
    const char *advice;   /* the choices that the user has */
    const char *command;  /* to type */
} OutlineEntry;

typedef struct {
    const char *cells[TABLE_WIDEST]; /* a label, then figures; NULL after the last */
    double weight;                   /* for a chart */
    Tone tone;
    gboolean is_total;
} TableRow;

typedef enum { AREA_ACTIONS, AREA_OUTCOMES, AREA_FIGURES } PageArea;

typedef struct {
    PageArea area;
    const char *title;
    const char *lead;  /* a sentence under the title, or empty */
    const char *tally; /* what it holds, where the number of its entries would mislead */
    GPtrArray *entries;
    const char *listed_by; /* a command that lists them all, if a terminal need not; or NULL */
    const char *columns[TABLE_WIDEST];
    GPtrArray *rows;
} OutlineSection;

/* The tasks with one outcome. */
typedef struct {
    const char *key, *words;
    gsize count;
} OutcomeShare;

typedef struct {
    const char *title, *period;
    const char *phase;    /* why work is not moving, and how it goes on; or empty */
    const char *summary;  /* the night in one sentence */
    const char *looks;    /* how many landings deserve a look; or empty */
    const char *headline; /* both in short, to stand above a chart of the shares */
    GArray *shares;
    GPtrArray *sections;
    GStringChunk *strings;
} ReportOutline;

ReportOutline *outline_new(void);
void outline_free(ReportOutline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReportOutline, outline_free)

/* All that these return belongs to the outline. */

/* Formats one line. */
const char *outline_printf(ReportOutline *outline, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* "1 task", "2 tasks". */
const char *outline_count(ReportOutline *outline, guint64 count, const char *noun);
const char *outline_time(ReportOutline *outline, gint64 at, const char *format);
const char *outline_duration(ReportOutline *outline, gint64 ms);
const char *outline_dollars(ReportOutline *outline, double usd);

/* "a", "a · b": whichever of the two are not empty. */
const char *outline_join(ReportOutline *outline, const char *separator, const char *a,
                         const char *b);

OutlineSection *outline_section(ReportOutline *outline, PageArea area, const char *title);

/* Copies `entry` and its strings, any of which may be NULL. */
void outline_entry(ReportOutline *outline, OutlineSection *section, OutlineEntry entry);
void outline_row(OutlineSection *section, TableRow row);

/* The wording, in the order of the page. Sections with nothing to say are left out. */
ReportOutline *outline_of(const Report *report);
void outline_add_tasks(ReportOutline *outline, const Report *report);
void outline_add_figures(ReportOutline *outline, const Report *report);
void outline_add_hosts(ReportOutline *outline, const Report *report);

/* When a row came about: with its day, unless the report is of one short night. */
const char *outline_when(ReportOutline *outline, const Report *report, gint64 at);

/* Such an alert is listed with what needs the user, and not again. */
gboolean outline_alarm_needs_person(const Report__Alarm *alarm);
OutlineEntry outline_alarm(ReportOutline *outline, const Report__Alarm *alarm);
