#include "base/clock.h"
#include "night/report_print.h"
#include "verb.h"

#include <errno.h>
#include <stdio.h>

static char *night, *since, *html_file;
static gboolean markdown;

static const GOptionEntry options[] = {
    { "night", 0, 0, G_OPTION_ARG_FILENAME, &night,
      "Cover night N: 1 is the last in which anything happened, 2 the one before", "N" },
    { "since", 0, 0, G_OPTION_ARG_FILENAME, &since,
      "Cover the time since T (12h, 22:00, 2027-01-31), not the last night", "T" },
    { "html", 0, 0, G_OPTION_ARG_FILENAME, &html_file,
      "Also write it to FILE as one page, with a timeline and charts", "FILE" },
    { "markdown", 0, 0, G_OPTION_ARG_NONE, &markdown, "Print it as Markdown", NULL },
    { NULL },
};

/* In place, since the file may be a link or a device. */
static gboolean
write_page(const Report *report, GError **error)
{
    g_autofree char *page = report_html(report, NULL);
    FILE *file = fopen(html_file, "we");
    gboolean written = file != NULL && fputs(page, file) != EOF;

    if (file == NULL || fclose(file) != 0 || !written)
        return fail(error, ERROR_INVALID, "cannot write %s: %s", html_file, g_strerror(errno));
    output_note("wrote %s", html_file);
    return TRUE;
}

static int
run(Cli *cli, char **arguments G_GNUC_UNUSED, GError **error)
{
    ReportRange range = since != NULL || night != NULL ? (ReportRange){ night } : REPORT_LAST_NIGHT;

    if (markdown && cli->json)
        return fail(error, ERROR_INVALID, "choose one of --markdown and --json");
    if (night != NULL && since != NULL)
        return fail(error, ERROR_INVALID, "choose one of --night and --since");
    if (since != NULL && !report_parse_since(since, clock_now(), &range.since_at, error))
        return EXIT_USAGE;

    pb_autofree Report *report = report_collect(cli, range, error);

    if (report == NULL || (html_file != NULL && !write_page(report, error)))
        return EXIT_INCOMPLETE;
    if (markdown) {
        g_autofree char *page = report_markdown(report);

        output(STYLE_PLAIN, "%s", page);
    } else {
        report_show(cli, report);
    }
    return EXIT_OK;
}

const CliVerb verb_report = {
    .name = "report",
    .summary = "The night, counted from git: what needs you, what landed, what it cost",
    .example = "report --html night.html",
    .group = VERB_LOOK,
    .options = options,
    .run = run,
};
