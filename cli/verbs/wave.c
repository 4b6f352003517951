/* A night in `push` mode whose target is a fresh branch; the forge brings the issues in. */
#include "base/backoff.h"
#include "base/text.h"
#include "config/load.h"
#include "github/github.h"
#include "night/night.h"
#include "night/progress.h"
#include "night/report_print.h"
#include "night/until.h"
#include "night/wave_branch.h"
#include "verb.h"

#define LONGEST_BODY 60000
#define PULL_REQUEST_TRIES 4
#define LONGEST_PAUSE_MS (2 * MINUTE_MS)

static char *until;

static const GOptionEntry options[] = {
    { "until", 0, 0, G_OPTION_ARG_FILENAME, &until,
      "Start nothing after this time or duration (default 10h)", "07:00" },
    G_OPTION_ENTRY_NULL,
};

static gboolean
check_can_wave(const Cli *cli, const Config *config, GError **error)
{
    if (config->github == NULL)
        return fail(error, ERROR_INVALID,
                    "a wave takes issues from GitHub: add `github: {repo: OWNER/NAME}` "
                    "to " CONFIG_FILE_NAME);
    if (text_is_empty(github_project(config)->path))
        return fail(error, ERROR_INVALID, "a wave needs a checkout: give %s a `path`",
                    github_project(config)->name);
    if (cli_is_working(cli))
        return fail(error, ERROR_INVALID,
                    "Nightshift is at work on the target here, and a wave has its own; stop it "
                    "first with `nightshift down`");
    return TRUE;
}

static Config *
config_for_wave(const Config *config, const WaveBranch *wave)
{
    Config *wave_config = pb_copy(config);
    RepoConfig *repo = (RepoConfig *)github_project(wave_config);

    pb_set(&repo->target, wave->name);
    repo->has_mode = TRUE;
    repo->mode = MODE__PUSH;
    return wave_config;
}

static char *
open_pull_request(Github *github, const WaveBranch *wave, const Report *report, GError **error)
{
    g_autofree char *title = clock_format(wave->started_at, "Nightshift wave of %Y-%m-%d");
    g_autofree char *body = report_markdown_within(report, LONGEST_BODY);
    const PullRequest pull = { wave->name, wave->base_name, title, body };

    for (guint tries = 1;; tries++) {
        g_autoptr(GError) failure = NULL;
        char *address = github_pull_request(github, &pull, &failure);
        gint64 pause =
            MAX(github_limited_ms(github), backoff_delay(SECOND_MS, tries - 1, LONGEST_PAUSE_MS));

        if (address != NULL)
            return address;
        if (!error_is(failure, ERROR_UNAVAILABLE) || tries == PULL_REQUEST_TRIES ||
            pause > LONGEST_PAUSE_MS) {
            fail(error, ERROR_FAILED,
                 "%s. The work is on %s; `nightshift wave` will try its pull request again",
                 failure->message, wave->name);
            return NULL;
        }
        g_usleep(pause * 1000);
    }
}

static gboolean
conclude(Cli *cli, Github *github, const WaveBranch *wave, GError **error)
{
    pb_autofree Report *report = report_collect(
        cli, wave->resumed ? (ReportRange){ .since_at = wave->started_at } : REPORT_THIS_NIGHT,
        error);
    g_autofree char *address = NULL;
    gboolean empty = FALSE;

    if (report == NULL || !wave_branch_drop_if_empty(wave, &empty, error) ||
        (!empty && (address = open_pull_request(github, wave, report, error)) == NULL))
        return FALSE;
    if (empty)
        progress_print(cli, "Nothing landed, so there is no pull request.");
    else
        progress_print(cli, "Pull request: %s", address);
    return wave_branch_finish(wave, error);
}

static int
work(Cli *cli, Github *github, const WaveBranch *wave, const NightPlan *plan, GError **error)
{
    if (!wave_branch_create(wave, error))
        return EXIT_INCOMPLETE;
    progress_print(cli, "%s the wave %s, from %s.", wave->resumed ? "Going on with" : "Starting",
                   wave->name, wave->base_name);
    if (!night_work(cli, plan, error))
        return EXIT_INCOMPLETE;

    int status = night_report(cli, error);

    return *error == NULL && conclude(cli, github, wave, error) ? status : EXIT_INCOMPLETE;
}

static int
run(Cli *cli, char **arguments G_GNUC_UNUSED, GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autoptr(GPtrArray) no_briefs = g_ptr_array_new();
    NightPlan plan = { .briefs = no_briefs };
    const Config *config = cli_config(cli, error);

    if (config == NULL || !check_can_wave(cli, config, error) ||
        (until != NULL && !until_parse(until, now, &plan.until_at, error)))
        return EXIT_USAGE;

    g_autoptr(WaveBranch) wave = wave_branch_find(github_project(config), error);

    if (wave == NULL)
        return EXIT_USAGE;

    pb_autofree Config *wave_config = config_for_wave(config, wave);
    g_autoptr(Github) github = NULL;
    g_autoptr(GPtrArray) issues = NULL;

    if (!config_check_for_work(wave_config, TRUE, error) ||
        (github = github_new(config->github, error)) == NULL)
        return EXIT_USAGE;
    issues = github_labelled_issues(github, error);
    if (error_is(*error, ERROR_UNAVAILABLE))
        g_clear_error(error); /* The night waits for GitHub. */
    if (*error != NULL)
        return EXIT_USAGE;
    if (issues != NULL && issues->len == 0 && !wave->resumed) {
        progress_print(cli, "No open issue of %s has the label %s.", config->github->repo,
                       config->github->label);
        return !cli->json || report_print(cli, error) ? EXIT_OK : EXIT_INCOMPLETE;
    }
    plan.config = wave_config;
    return work(cli, github, wave, &plan, error);
}

const CliVerb verb_wave = {
    .name = "wave",
    .summary = "Work the labelled GitHub issues in turn, and open one pull request",
    .example = "wave --until 07:00",
    .group = VERB_WORK,
    .options = options,
    .run = run,
};
