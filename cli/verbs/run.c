#include "briefs/read.h"
#include "night/night.h"
#include "night/until.h"
#include "verb.h"

static gboolean parallel, dry_run;
static char *until;

static const GOptionEntry options[] = {
    { "parallel", 0, 0, G_OPTION_ARG_NONE, &parallel, "Run a checklist's items side by side" },
    { "until", 0, 0, G_OPTION_ARG_FILENAME, &until,
      "Start nothing after this time or duration (default 10h)", "07:00" },
    { "dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run,
      "Print the plan and the limits, and do nothing" },
    G_OPTION_ENTRY_NULL,
};

static int
run(Cli *cli, char **arguments, GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autoptr(GPtrArray) briefs = NULL;
    NightPlan plan = { 0 };

    if ((until != NULL && !until_parse(until, now, &plan.until_at, error)) ||
        (plan.config = cli_config(cli, error)) == NULL ||
        (plan.briefs = briefs = briefs_read(arguments, plan.config, parallel, error)) == NULL)
        return EXIT_USAGE;
    if (dry_run)
        return night_dry_run(cli, &plan, error) ? EXIT_OK : EXIT_USAGE;
    return night_work(cli, &plan, error) ? night_report(cli, error) : EXIT_INCOMPLETE;
}

const CliVerb verb_run = {
    .name = "run",
    .arguments = "[BRIEF…]",
    .summary = "Add briefs, work until nothing can move without you, and report",
    .example = "run TODO.md --until 07:00",
    .group = VERB_WORK,
    .max_arguments = VERB_ANY_NUMBER,
    .options = options,
    .run = run,
};
