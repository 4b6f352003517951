/* What a report is made from, and the steps that make it. Private to this folder. */
#pragma once

#include "night.pb-c.h"
#include "report/report.h"

/* All lent. The store is read before git, so git is never behind a claim. */
typedef struct {
    const Config *config;
    const Night *night; /* NULL for a stretch of time */
    gint64 since_at, now;
    gint64 until_at; /* for an earlier night, when the next one began; otherwise 0 */
    gboolean from_git_alone;
    const GPtrArray *tasks;   /* all that there are, in order */
    const GPtrArray *events;  /* those of the night */
    const GPtrArray *running; /* Run */
    const GPtrArray *alerts;  /* the open ones */
    const GPtrArray *turns;   /* those that the store still keeps */
    const GPtrArray *known_red, *check_records, *notifications;
} ReportInput;

static inline gboolean
report_covers(const ReportInput *input, gint64 at)
{
    return at >= input->since_at && (input->until_at == 0 || at < input->until_at);
}

/* Reads git, and nothing else. */
Report *report_build(const ReportInput *input);

/* Puts each task in one of the report's lists, by what git shows. */
void outcomes_sort(Report *report, const ReportInput *input);

/* Adds what the events tell, to the report and to the rows that it has. Pure. */
void figures_count(Report *report, const ReportInput *input);

/* Adds the hosts that were refused and learned. Pure. */
void hosts_list(Report *report, const ReportInput *input);
