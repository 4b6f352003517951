#include "night.h"

#include "adding.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/list.h"
#include "client/feed.h"
#include "config/load.h"
#include "github/github.h"
#include "notify/outbox.h"
#include "output.h"
#include "preflight/preflight.h"
#include "progress.h"
#include "report_print.h"
#include "stack/background.h"
#include "stack/locks.h"
#include "stack/resident.h"
#include "stack/stack.h"
#include "stack/wait.h"
#include "store/alerts.h"
#include "store/tasks.h"
#include "task/order.h"
#include "verb.h"

#include <glib-unix.h>

#define DEFAULT_LENGTH_MS (10 * HOUR_MS)
#define STOP_PATIENCE_MS (3 * SECOND_MS)
/* Long enough for a Redis or a board that froze to be replaced. */
#define OVERDUE_PATIENCE_S 20
#define POST_PATIENCE_MS (15 * SECOND_MS) /* time enough to replace a heartbeat that hangs */

typedef struct {
    Cli *cli;
    Progress *progress;
    Feed *feed;
    gint64 until_at;
    guint interrupts, overdue_s;
    gboolean ended, stopped, forgotten;
} Vigil;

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
        g_autoptr(GPtrArray) tasks = tasks_unfinished(txn);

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

    return order_check((Brief *const *)briefs->pdata, briefs->len, find_earlier, txn, error);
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

static gboolean
is_over(gpointer store)
{
    g_autoptr(Txn) txn = txn_begin(store);
    const Night *night = txn_get(txn, night, STORE_CURRENT);

    return night != NULL ? night->ended_at != 0 : txn_check(txn, NULL);
}

static void
send_text(Cli *cli, Command__Verb verb, const char *text)
{
    Command command = COMMAND__INIT;

    command.verb = verb;
    command.text = (char *)text;
    commands_send(cli_commands(cli, NULL), &command, NULL, NULL);
}

static gboolean
news_has_left(gpointer store)
{
    return outbox_has_tried(store);
}

void
night_stop(Cli *cli, const char *reason)
{
    Store *store = cli_store(cli, NULL);
    const Supervisor *supervisor = stack_supervisor(cli->stack);

    if (!is_over(store))
        send_text(cli, COMMAND__VERB__END, reason);
    wait_until(is_over, store, STOP_PATIENCE_MS);
    if (supervisor != NULL && supervisor_keeps(supervisor, "heartbeat"))
        wait_until(news_has_left, store, POST_PATIENCE_MS);
}

static void
on_event(gpointer data, const Event *event)
{
    Vigil *vigil = data;

    progress_hear(vigil->progress, event);
    vigil->ended |= g_str_equal(event->kind, "night.end");
}

/* The board ends the night, which it cannot do if it or the store is beyond restarting. */
static gboolean
is_overdue(const Vigil *vigil)
{
    if (clock_now() < vigil->until_at)
        return FALSE;

    g_autoptr(Txn) txn = txn_begin(cli_store(vigil->cli, NULL));
    const Night *night = txn_get(txn, night, STORE_CURRENT);

    return night == NULL || !night->draining;
}

/* Redis answers and has no night: it came back without its data. */
static gboolean
is_forgotten(Store *store)
{
    g_autoptr(Txn) txn = txn_begin(store);

    return txn_get(txn, night, STORE_CURRENT) == NULL && txn_check(txn, NULL);
}

static gboolean
on_tick(gpointer data)
{
    Vigil *vigil = data;

    vigil->forgotten |= is_forgotten(cli_store(vigil->cli, NULL));
    vigil->stopped |= vigil->forgotten;
    feed_catch_up(vigil->feed);
    progress_refresh(vigil->progress);
    vigil->overdue_s = is_overdue(vigil) ? vigil->overdue_s + 1 : 0;
    vigil->stopped |= vigil->overdue_s >= OVERDUE_PATIENCE_S;
    /* The stack that we joined was taken down, or killed. */
    vigil->ended |= stack_supervisor(vigil->cli->stack) == NULL && !cli_is_working(vigil->cli);
    return G_SOURCE_CONTINUE;
}

static gboolean
on_terminate(gpointer vigil)
{
    ((Vigil *)vigil)->stopped = TRUE;
    return G_SOURCE_CONTINUE;
}

static gboolean
on_interrupt(gpointer data)
{
    Vigil *vigil = data;

    if (++vigil->interrupts > 1)
        return on_terminate(vigil);
    send_text(vigil->cli, COMMAND__VERB__DRAIN, "you pressed Ctrl-C");
    progress_note(vigil->progress, "Draining. Press Ctrl-C again to stop now.");
    return G_SOURCE_CONTINUE;
}

/* Under nohup the night is meant to outlast its terminal. */
static guint
stop_on_hangup(Vigil *vigil)
{
    struct sigaction inherited;

    sigaction(SIGHUP, NULL, &inherited);
    return inherited.sa_handler == SIG_IGN ? 0 : g_unix_signal_add(SIGHUP, on_terminate, vigil);
}

static gboolean
keep_vigil(Cli *cli, guint64 first_event, gint64 until_at, GError **error)
{
    Store *store = cli_store(cli, NULL);
    Bus *bus = cli_bus(cli, NULL);
    g_autoptr(Progress) progress = progress_new(cli, store);
    Vigil vigil = { cli, progress, .until_at = until_at };
    g_autoptr(Feed) feed = vigil.feed = feed_new(store, bus, first_event, on_event, &vigil);
    guint sources[] = {
        g_timeout_add(SECOND_MS, on_tick, &vigil),
        g_unix_signal_add(SIGINT, on_interrupt, &vigil),
        g_unix_signal_add(SIGTERM, on_terminate, &vigil),
        stop_on_hangup(&vigil),
    };

    bus_await(bus, SECOND_MS);
    feed_catch_up(feed);
    while (!vigil.ended && !vigil.stopped)
        g_main_context_iteration(NULL, TRUE);
    night_stop(cli, "it was stopped");
    for (gsize i = 0; i < G_N_ELEMENTS(sources); i++)
        g_clear_handle_id(&sources[i], g_source_remove);
    return !vigil.forgotten ||
           fail(error, ERROR_FAILED,
                "Redis has lost its data, and the night with it. `nightshift report` still has "
                "what landed, `nightshift attempts` finds unlanded work, and running the same "
                "briefs again does the rest");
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

    gboolean was_kept = keep_vigil(cli, first_event, end_of(plan), error);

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
    g_autoptr(GPtrArray) unfinished = tasks_unfinished(txn);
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
