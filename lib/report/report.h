/* The report: gathered once from git and the store, and rendered four ways. */
#pragma once

#include "config/config.pb-c.h"
#include "report.pb-c.h"
#include "store/store.h"

#include <jansson.h>

/* What a report covers. With no record of any night, the two macros mean the last 24 hours. */
typedef struct {
    const char *night; /* its id, or its number: "1" is the last in which anything happened */
    gint64 since_at;   /* without `night`: everything from then on */
} ReportRange;

/* Night 1, or the latest if nothing has happened in any; and the latest, whatever happened. */
#define REPORT_LAST_NIGHT ((ReportRange){ .night = "" })
#define REPORT_THIS_NIGHT ((ReportRange){ .night = "current" })

/* `store` is NULL where nothing was ever stored. It blocks: in a service, use it from a job. */
Report *report_gather(Store *store, const Config *config, ReportRange range, GError **error);

/* "$1.25". Every amount that the user sees is rounded here. */
char *report_dollars(double usd);

/* What Needs you holds: "3 tasks", or "3 tasks, 1 alert". */
char *report_count_needs(gsize tasks, gsize alerts);

/* An unfinished task as the report lists it, with the command that settles it. Pure. */
Report__Row *report_row_of_open_task(const Task *task);

/* How many of these finished rows are untested or unknown, or have a caution. Pure. */
guint report_count_looks(Report__Row *const *rows, gsize count);

/* Reads "12h", "22:00" (the last one before `now`), "2027-01-31" or "2027-01-31 22:00". Pure. */
gboolean report_parse_since(const char *text, gint64 now, gint64 *out_at, GError **error);

typedef enum { TONE_PLAIN, TONE_STRONG, TONE_QUIET, TONE_GOOD, TONE_WARN, TONE_BAD } Tone;

/* For a terminal: `write` gets the text piece by piece. */
typedef void (*ReportWrite)(gpointer data, Tone tone, const char *text);
void report_text(const Report *report, ReportWrite write, gpointer data);

char *report_markdown(const Report *report);

/* The same with its long lists cut, and saying so, until it fits in `most` bytes. */
char *report_markdown_within(const Report *report, gsize most);

/* One page, with no script, that loads nothing. `back` is the dashboard's address, or NULL. */
char *report_html(const Report *report, const char *back);

/* The colours and type of that page, for the dashboard to share. */
extern const char report_theme_css[];
