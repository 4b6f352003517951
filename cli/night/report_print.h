/* The report of the night, for the verbs that show it. */
#pragma once

#include "cli.h"
#include "report/report.h"

/* report_gather() for the user's repositories. Creates no state where there is none. */
Report *report_collect(Cli *cli, ReportRange range, GError **error);

/* For the terminal; or, with --json, as one line of JSON. */
void report_show(const Cli *cli, const Report *report);

/* Collects the current or last night's report, and shows it. */
gboolean report_print(Cli *cli, GError **error);
