#include "night.h"

#include "adding.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/list.h"
#include "config/load.h"
#include "github/github.h"
#include "output.h"
#include "preflight/preflight.h"
#include "progress.h"
#include "report_print.h"
#include "stack/background.h"
#include "stack/locks.h"
#include "stack/resident.h"
#include "stack/stack.h"
#include "store/alerts.h"
#include "store/tasks.h"
#include "task/order.h"
#include "verb.h"
#include "vigil.h"

#define DEFAULT_LENGTH_MS (10 * HOUR_MS)

static gint64
end_of(const NightPlan *plan)
{
    return plan->until_at != 0 ? plan->until_at : clock_now() + DEFAULT_LENGTH_MS;
}

/* Copies of the tasks that earlier nights left. */
static GPtrArray *
read_unfinished(Cli *cli)
{
    GPtrArray *copies = g_ptr_array_new_with_free_func(pb_free);
    Store *store = cli_has_state(cli) ? cli_store(cli, NULL) : NULL;

    if (store != NULL) {
        g_autoptr(Txn) txn = txn_begin(store);
        g_autoptr(GPtrArray) tasks = tasks_in_any(txn, STATES_UNFINISHED);

        FOR_EACH (Task, task, tasks)
            g_ptr_array_add(copies, pb_copy(task));
    }
    return copies;
}

static gboolean
any_needs_an_agent(Cli *cli, const GPtrArray *briefs)
{
    if (briefs->len > 0)
        return TRUE;

    g_autoptr(GPtrArray) unfinished = read_unfinished(cli);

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

    if (!adding_check(cli, briefs, error) ||
        !preflight_check(config, any_needs_an_agent(cli, briefs), error))
        return FALSE;
    if (config->github != NULL && (github = github_new(config->github, error)) == NULL)
        return FALSE;
    if (github != NULL && config->github->n_required > 0 &&
        github_project(config)->mode != MODE__PUSH)
        progress_say(cli, "this mode pushes nothing, so CI is not asked: github.required holds in "
                          "`mode: push` and in waves");
    FOR_EACH (char, finding, cli->detected) {
        g_autofree char *line = g_strconcat("detected ", finding, NULL);

        progress_say(cli, line);
    }
    return TRUE;
}

static const Brief *
find_earlier(gpointer txn, const char *id)
{
    const Task *task = txn != NULL ? txn_get(txn, task, id) : NULL;

    return task != NULL ? task->brief : NULL;
}

static gboolean
check_order(Cli *cli, const GPtrArray *briefs, GError **error)
{
    Store *store = cli_has_state(cli) ? cli_store(cli, NULL) : NULL;
    g_autoptr(Txn) txn = store != NULL ? txn_begin(store) : NULL;

    return order_check((Brief *const *)briefs->pdata, briefs->len, find_earlier, txn, error) &&
           (txn == NULL || adding_check_files(txn, briefs, error));
}

/* Briefs are often checked where the night will not run, so what the machine lacks is no error. */
gboolean
night_rehearse(Cli *cli, const NightPlan *plan, GError **error)
{
    g_autoptr(GError) lack = NULL;

    if (!check_order(cli, plan->briefs, error) ||
        !config_check_for_work(plan->config, any_needs_an_agent(cli, plan->briefs), error))
        return FALSE;
    night_prepare(cli, plan->config, plan->briefs, &lack);

    g_autoptr(GPtrArray) unfinished = read_unfinished(cli);

    preflight_print_plan(plan->config, (GPtrArray *)plan->briefs, unfinished, end_of(plan),
                         cli->json);
    if (lack != NULL)
        output_note("warning: a real run would stop at once: %s", lack->message);
    return TRUE;
}

/* A stack that only serves the dashboard gives way, so that this process owns what it starts. */
static gboolean
take_the_stage(Cli *cli, GError **error)
{
    if (!locks_open(error))
        return FALSE;
    if (!locks_try(LOCK_RUN))
        return fail(error, ERROR_INVALID,
                    "another `nightshift run` (pid %d) is already running here; give it more work "
                    "with `nightshift add`",
                    locks_holder(LOCK_RUN));
    return cli_is_working(cli) || !locks_held(LOCK_RESIDENT) || background_stop(cli, error);
}

static gboolean
begin(Cli *cli, const NightPlan *plan, gboolean stays_up, guint64 *out_first_event, GError **error)
{
    Night night = NIGHT__INIT;
    Command command = COMMAND__INIT;

    night.until_at = end_of(plan);
    night.stays_up = stays_up;
    command.verb = COMMAND__VERB__BEGIN;
    command.night = &night;
    if (!store_last_sequence(cli_store(cli, NULL), out_first_event, error))
        return FALSE;

    pb_autofree Reply *reply = adding_send(cli, &command, plan->config, plan->briefs, error);

    if (reply != NULL && !cli->json)
        adding_print(reply);
    return reply != NULL;
}

gboolean
night_work(Cli *cli, const NightPlan *plan, GError **error)
{
    g_autoptr(Resident) resident = NULL;
    guint64 first_event;

    if (!night_prepare(cli, plan->config, plan->briefs, error) || !take_the_stage(cli, error) ||
        cli_commands(cli, error) == NULL)
        return FALSE;

    gboolean is_ours = stack_supervisor(cli->stack) != NULL;

    if ((is_ours && (resident = resident_new(cli, error)) == NULL) ||
        !begin(cli, plan, !is_ours, &first_event, error) ||
        (is_ours && !resident_work(resident, error)))
        return FALSE;
    if (is_ours && plan->config == cli->config)
        resident_follow_config(resident);

    gboolean was_kept = vigil_keep(cli, first_event, end_of(plan), error);

    if (is_ours)
        supervisor_stop_workers(stack_supervisor(cli->stack));
    return was_kept;
}

/* Issues may be waiting unseen, or be open though their work has landed. */
static const Alert *
github_trouble(const Cli *cli, Txn *txn)
{
    g_autofree char *id = alerts_id(GITHUB_ALERT_RULE, GITHUB_ALERT_SUBJECT);

    return cli->config != NULL && cli->config->github != NULL ? txn_get(txn, alert, id) : NULL;
}

int
night_report(Cli *cli, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(cli_store(cli, NULL));
    g_autoptr(GPtrArray) unfinished = tasks_in_any(txn, STATES_UNFINISHED);
    const Alert *trouble = github_trouble(cli, txn);

    if (!cli->json)
        output(STYLE_PLAIN, "\n");
    if (!txn_check(txn, error) || !report_print(cli, error))
        return EXIT_UNSETTLED;
    if (trouble != NULL)
        output_note("the issues on GitHub are not up to date with this night: %s",
                    trouble->message);
    return unfinished->len == 0 && trouble == NULL ? EXIT_FINE : EXIT_UNSETTLED;
}
