/* The report: gathered once from git and the store, and rendered four ways. */
#pragma once

#include "config/config.pb-c.h"
#include "report.pb-c.h"
#include "store/store.h"

#include <jansson.h>

/* As `since_at`: the current or last night, or the last 24 hours if there is no record of one. */
#define REPORT_LAST_NIGHT G_MININT64

/* `store` is NULL where nothing was ever stored. It blocks: in a service, use it from a job. */
Report *report_gather(Store *store, const Config *config, gint64 since_at, GError **error);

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

/* One page, with no script, that loads nothing. */
char *report_html(const Report *report);

/* The colours and type of that page, for the dashboard to share. */
extern const char report_theme_css[];
