/*
 * A night in the foreground: check the machine, take the run lock, send BEGIN with the briefs,
 * start the workers, follow the events, and report. If `up` already has a stack at work, this
 * process joins it and starts and stops nothing.
 *
 * Workers start only after the board has begun the night, and stop before the report is read.
 */
#include "night/night.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/list.h"
#include "base/site.h"
#include "config/load.h"
#include "github/github.h"
#include "night/follow_night.h"
#include "night/progress.h"
#include "night/report_print.h"
#include "output.h"
#include "preflight/preflight.h"
#include "send/add_briefs.h"
#include "stack/background.h"
#include "stack/locks.h"
#include "stack/resident.h"
#include "stack/stack.h"
#include "store/alerts.h"
#include "store/tasks.h"
#include "verb.h"

#define DEFAULT_LENGTH_MS (10 * HOUR_MS)

static gint64
end_of(const NightPlan *plan)
{
    return plan->until_at != 0 ? plan->until_at : clock_now() + DEFAULT_LENGTH_MS;
}

/* The tasks that earlier nights left. `txn` is NULL if nothing was ever stored here. */
static GPtrArray *
read_unfinished(Txn *txn)
{
    return txn != NULL ? tasks_in_any(txn, STATES_UNFINISHED) : g_ptr_array_new();
}

static gboolean
any_needs_an_agent(Cli *cli, const GPtrArray *briefs)
{
    if (briefs->len > 0)
        return TRUE;

    g_autoptr(Txn) txn = cli_read_existing(cli);
    g_autoptr(GPtrArray) unfinished = read_unfinished(txn);

    FOR_EACH (Task, task, unfinished)
        if (!task_needs_no_agent(task) && task->state != TASK__STATE__GATING &&
            task->state != TASK__STATE__NEEDS_YOU)
            return TRUE;
    return FALSE;
}

gboolean
night_prepare(Cli *cli, const Config *config, const GPtrArray *briefs, GError **error)
{
    g_autoptr(Github) github = NULL;

    if (!add_briefs_precheck(cli, briefs, error) ||
        !preflight_check(config, any_needs_an_agent(cli, briefs), error))
        return FALSE;
    if (config->github != NULL && (github = github_new(config->github, error)) == NULL)
        return FALSE;
    if (github != NULL && config->github->n_required > 0 &&
        github_project(config)->mode != MODE__PUSH)
        progress_print(cli,
                       "this mode pushes nothing, so CI is not asked: github.required holds in "
                       "`mode: push` and in waves");
    FOR_EACH (char, finding, cli->detected)
        progress_print(cli, "detected %s", finding);
    return TRUE;
}

/* Briefs are often checked where the night will not run, so what the machine lacks is no error. */
gboolean
night_dry_run(Cli *cli, const NightPlan *plan, GError **error)
{
    g_autoptr(GError) missing = NULL;

    if (!add_briefs_dry_run(cli, plan->briefs, error) ||
        !config_check_for_work(plan->config, any_needs_an_agent(cli, plan->briefs), error))
        return FALSE;
    night_prepare(cli, plan->config, plan->briefs, &missing);

    g_autoptr(Txn) txn = cli_read_existing(cli);
    g_autoptr(GPtrArray) unfinished = read_unfinished(txn);

    preflight_print_plan(plan->config, (GPtrArray *)plan->briefs, unfinished, end_of(plan),
                         cli->json);
    if (missing != NULL)
        output_note("warning: a real run would stop at once: %s", missing->message);
    return TRUE;
}

/* Also stops a stack that only serves the dashboard, so that this process can own the new one. */
static gboolean
lock_for_run(Cli *cli, GError **error)
{
    if (!locks_open(error))
        return FALSE;
    if (!locks_try(LOCK_RUN))
        return fail(error, ERROR_INVALID,
                    "another `nightshift run` (pid %d) is already running here; give it more work "
                    "with `nightshift add`",
                    locks_owner(LOCK_RUN));
    return background_replace_idle(cli, FALSE, error);
}

static gboolean
begin(Cli *cli, const NightPlan *plan, gboolean stays_up, guint64 *out_first_event, GError **error)
{
    g_autofree char *config_file = cli_nights_file(cli);
    Night night = NIGHT__INIT;
    Command command = COMMAND__INIT;

    night.config_file = config_file;
    night.until_at = end_of(plan);
    night.stays_up = stays_up;
    command.verb = COMMAND__VERB__BEGIN;
    command.night = &night;
    if (!store_last_sequence(cli_store(cli, NULL), out_first_event, error))
        return FALSE;

    pb_autofree Reply *reply = add_briefs_send(cli, &command, plan->config, plan->briefs, error);

    if (reply != NULL && !cli->json)
        add_briefs_print(reply);
    return reply != NULL;
}

gboolean
night_work(Cli *cli, const NightPlan *plan, GError **error)
{
    g_autoptr(Resident) resident = NULL;
    guint64 first_event;

    if (!night_prepare(cli, plan->config, plan->briefs, error) || !lock_for_run(cli, error) ||
        cli_commands(cli, error) == NULL)
        return FALSE;

    gboolean owns_stack = stack_supervisor(cli->stack) != NULL;

    if ((owns_stack && (resident = resident_new(cli, error)) == NULL) ||
        !begin(cli, plan, !owns_stack, &first_event, error) ||
        (owns_stack && !resident_start_workers(resident, error)))
        return FALSE;
    if (owns_stack && plan->config == cli->config)
        resident_follow_config(resident);

    gboolean followed = follow_night(cli, first_event, end_of(plan), error);

    if (owns_stack)
        supervisor_stop_workers(stack_supervisor(cli->stack));
    return followed;
}

/* The alert that GitHub is out of sync: new issues may be unread, or finished ones still open. */
static const Alert *
github_alert(const Cli *cli, Txn *txn)
{
    g_autofree char *id = alerts_id(GITHUB_ALERT_RULE, GITHUB_ALERT_SUBJECT);

    return cli->config != NULL && cli->config->github != NULL ? txn_get(txn, alert, id) : NULL;
}

int
night_report(Cli *cli, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(cli_store(cli, NULL));
    g_autoptr(GPtrArray) unfinished = tasks_in_any(txn, STATES_UNFINISHED);
    const Alert *alert = github_alert(cli, txn);

    if (!cli->json)
        output(STYLE_PLAIN, "\n");
    if (!site_check_present(error))
        return EXIT_INCOMPLETE;
    if (!txn_check(txn, error) || !report_print(cli, error))
        return EXIT_INCOMPLETE;
    if (alert != NULL)
        output_note("the issues on GitHub are not up to date with this night: %s", alert->message);
    return unfinished->len == 0 && alert == NULL ? EXIT_OK : EXIT_INCOMPLETE;
}
