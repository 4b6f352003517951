/*
 * A report in words, before it has a format: the terminal, Markdown and HTML all say this.
 * Every string is printable, and only an entry's `body` and `quote` span lines.
 */
#pragma once

#include "report/report.h"

#define TABLE_WIDEST 5

/* Any string but the name may be empty. */
typedef struct {
    Tone tone;
    const char *commit, *name, *title;
    const char *facts;   /* small print */
    const char *body;    /* the question, the cause or the fate */
    const char *quote;   /* a tool's output */
    const char *command; /* to type */
} Entry;

typedef struct {
    const char *cells[TABLE_WIDEST]; /* a label, then figures; NULL after the last */
    double weight;                   /* for a chart */
    Tone tone;
    gboolean is_total;
} TableRow;

typedef enum { PART_ACT, PART_OUTCOMES, PART_FIGURES } Part;

typedef struct {
    Part part;
    const char *title;
    const char *lead; /* a sentence under the title, or empty */
    GPtrArray *entries;
    const char *listed_by; /* a command that lists them all, if a terminal need not; or NULL */
    const char *columns[TABLE_WIDEST];
    GPtrArray *rows;
} Section;

/* The tasks with one outcome. */
typedef struct {
    const char *key, *words;
    gsize count;
} Share;

typedef struct {
    const char *title, *period;
    const char *summary;  /* the night in one sentence */
    const char *headline; /* the same in short, to stand above a chart of the shares */
    GArray *shares;
    GPtrArray *sections;
    GStringChunk *strings;
} Outline;

Outline *outline_new(void);
void outline_free(Outline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outline, outline_free)

/* All that these return belongs to the outline. */

/* Formats one line. */
const char *outline_say(Outline *outline, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* "1 task", "2 tasks". */
const char *outline_count(Outline *outline, guint64 count, const char *noun);
const char *outline_time(Outline *outline, gint64 at, const char *format);
const char *outline_duration(Outline *outline, gint64 ms);
const char *outline_dollars(Outline *outline, double usd);

/* "a", "a · b": whichever of the two are not empty. */
const char *outline_join(Outline *outline, const char *separator, const char *a, const char *b);

Section *outline_section(Outline *outline, Part part, const char *title);

/* Copies `entry` and its strings, any of which may be NULL. */
void outline_entry(Outline *outline, Section *section, Entry entry);
void outline_row(Section *section, TableRow row);

/* The wording, in the order of the page. Sections with nothing to say are left out. */
Outline *outline_of(const Report *report);
void outline_add_tasks(Outline *outline, const Report *report);
void outline_add_figures(Outline *outline, const Report *report);

/* Such an alert is listed with what needs the user, and not again. */
gboolean outline_alarm_needs_person(const Report__Alarm *alarm);
Entry outline_alarm(Outline *outline, const Report__Alarm *alarm);
