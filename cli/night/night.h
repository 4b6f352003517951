/* A whole night in the foreground, for `run`, `demo` and `wave`. */
#pragma once

#include "cli.h"

typedef struct {
    const Config *config; /* edits to the file take effect only if this is cli_config()'s own */
    const GPtrArray *briefs;
    gint64 until_at; /* unset: ten hours from now */
} NightPlan;

/* Prints what was detected, and makes the checks that spare the user a doomed night. */
gboolean night_prepare(Cli *cli, const Config *config, const GPtrArray *briefs, GError **error);

/* Prepares, and prints the plan in place of working. */
gboolean night_dry_run(Cli *cli, const NightPlan *plan, GError **error);

/* Prepares, works and shows progress until the night is over. The store stays open for a report. */
gboolean night_work(Cli *cli, const NightPlan *plan, GError **error);

/* Prints the report. Returns EXIT_OK only if every task is finished and GitHub is in sync. */
int night_report(Cli *cli, GError **error);
