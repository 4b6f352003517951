#include "base/list.h"
#include "base/site.h"
#include "base/text.h"
#include "night/progress.h"
#include "notify/outbox.h"
#include "repo_state.pb-c.h"
#include "report/phase.h"
#include "stack/child.h"
#include "stack/stack.h"
#include "store/instances.h"
#include "store/runs.h"
#include "store/tasks.h"
#include "task/describe.h"
#include "task/evidence.h"
#include "verb.h"

#define BUS_TIMEOUT_MS 1000
#define RECENT_FINISHED 10
#define WIDEST_ID 40

static json_t *
describe_service(const char *name, GPid pid, gboolean alive)
{
    return json_pack("{ss si sb}", "name", name, "pid", pid, "alive", alive);
}

static gboolean
has_successor(const Instance *dead, const GPtrArray *instances)
{
    FOR_EACH (Instance, other, instances)
        if (other->started_at > dead->started_at && g_str_equal(other->name, dead->name))
            return TRUE;
    return FALSE;
}

static int
compare_names(gconstpointer a, gconstpointer b)
{
    return g_strcmp0((*(Instance *const *)a)->id, (*(Instance *const *)b)->id);
}

static json_t *
describe_services(Cli *cli, Txn *txn)
{
    json_t *services = json_array();

    if (stack_supervisor(cli->stack) != NULL) /* Nothing is up but the Redis that we started. */
        return services;

    GPtrArray *instances = txn_all(txn, instance);
    Bus *bus = stack_bus(cli->stack, NULL);

    if (!site_is_remote()) {
        json_array_append_new(services,
                              describe_service("redis", child_recorded_pid("redis"), TRUE));
        json_array_append_new(services, describe_service("bus", child_recorded_pid("bus"),
                                                         bus && bus_await(bus, BUS_TIMEOUT_MS)));
    }
    g_ptr_array_sort(instances, compare_names);
    FOR_EACH (Instance, instance, instances) {
        gboolean alive = !instance->lost && !instances_has_died(instance);

        if (!alive && has_successor(instance, instances))
            continue;

        json_t *service = describe_service(instance->name, instance->pid, alive);

        json_object_set_new(service, "host", json_text(instance->host));
        json_array_append_new(services, service);
    }
    return services;
}

/* Lends what its agent has declared that it is waiting for, or "". */
static const char *
waiting_for(Txn *txn, const GPtrArray *claimed, const Task *task)
{
    FOR_EACH (Run, run, claimed) {
        const Activity *activity =
            g_str_equal(run->task, task->id) ? txn_get(txn, activity, run->id) : NULL;

        if (activity != NULL)
            return activity->waiting_for;
    }
    return "";
}

static void
print_json(Txn *txn, const Phase *phase, json_t *services)
{
    const GPtrArray *tasks = tasks_all(txn);
    const GPtrArray *claimed = runs_claimed(txn);
    json_t *task_list = json_array();

    FOR_EACH (Task, task, tasks) {
        json_t *described = describe_task(task);

        json_object_set_new(described, "waiting_for", json_text(waiting_for(txn, claimed, task)));
        json_object_set_new(described, "no_change",
                            json_text(task_needed_no_change(task) ? task->no_change : ""));
        json_array_append_new(task_list, described);
    }

    g_autoptr(json_t) status =
        json_pack("{so so sO so so so?}", "phase", json_from_message(phase), "tasks", task_list,
                  "services", services, "alerts", json_from_messages(txn_all(txn, alert)),
                  "undelivered", json_from_messages(outbox_undelivered(txn)), "night",
                  json_from_message(txn_get(txn, night, STORE_CURRENT)));

    if (txn_check(txn, NULL))
        output_json(g_steal_pointer(&status));
}

static char *
news_in_one_line(const Task *task)
{
    g_autofree char *lines = task_news(task);
    g_autoptr(GString) news = g_string_new(lines);

    g_string_replace(news, "\nCaution:", "; caution:", 0);
    return text_one_line(news->str, 160);
}

static void
print_tasks(Txn *txn, const GPtrArray *tasks)
{
    const GPtrArray *claimed = runs_claimed(txn);
    int width = 0;

    FOR_EACH (Task, task, tasks)
        width = MAX(width, (int)MIN(g_utf8_strlen(task->id, -1), WIDEST_ID));
    FOR_EACH (Task, task, tasks) {
        g_autofree char *reason = news_in_one_line(task);
        const char *awaited = waiting_for(txn, claimed, task);
        int padding = MAX(width - (int)g_utf8_strlen(task->id, -1), 0);

        output(progress_style(task), "%-11s", task_state_words(task));
        output(STYLE_PLAIN, "%s%*s", task->id, padding, "");
        output(STYLE_DIM, "  %u attempt%s  %s%s%s\n", task->attempts,
               task->attempts == 1 ? " " : "s", reason, *awaited != '\0' ? ", waiting for " : "",
               awaited);
    }
}

/* All that are unfinished, and the latest few of the rest. */
static void
print_board(Txn *txn)
{
    static const Task__State finished[] = { TASK__STATE__LANDED, TASK__STATE__DELIVERED,
                                            TASK__STATE__CANCELLED };
    g_autoptr(GPtrArray) shown = tasks_in_any(txn, STATES_UNFINISHED);
    guint left_out = 0;

    for (gsize i = 0; i < G_N_ELEMENTS(finished); i++) {
        GPtrArray *latest = tasks_latest_in(txn, finished[i], RECENT_FINISHED);

        left_out += tasks_count(txn, finished[i]) - latest->len;
        g_ptr_array_extend(shown, latest, NULL, NULL);
    }
    print_tasks(txn, shown);
    if (left_out > 0)
        output(STYLE_DIM, "and %u finished earlier (--json lists all)\n", left_out);
    if (shown->len == 0)
        output(STYLE_DIM, "No tasks.\n");
}

static void
print_gates(Txn *txn)
{
    const GPtrArray *repo_states = txn_all(txn, repo_state);

    FOR_EACH (RepoState, repo_state, repo_states)
        if (!text_is_empty(repo_state->doing))
            output(STYLE_DIM, "%-11s%s: %s\n", "gate", repo_state->repo, repo_state->doing);
}

static void
print_alerts(Txn *txn)
{
    const GPtrArray *alerts = txn_all(txn, alert);
    const GPtrArray *undelivered = outbox_undelivered(txn);

    FOR_EACH (Alert, alert, alerts) {
        output(alert->kind == ALERT__KIND__NOTICE ? STYLE_DIM : STYLE_BAD, "%-11s", "alert");
        output(STYLE_PLAIN, "%s: %s\n", alert->subject, alert->message);
    }
    FOR_EACH (Notification, notification, undelivered) {
        output(STYLE_WARN, "undelivered ");
        output(STYLE_PLAIN, "%s %s: %s\n", notification->rule, notification->subject,
               text_or(notification->last_error, "not tried yet"));
    }
}

static void
print_stack(const Phase *phase, const json_t *services)
{
    static const Style styles[] = { [PHASE__KIND__STOPPED] = STYLE_DIM,
                                    [PHASE__KIND__WORKING] = STYLE_PLAIN,
                                    [PHASE__KIND__WAITING] = STYLE_WARN,
                                    [PHASE__KIND__STALLED] = STYLE_BAD };
    g_autofree char *words = phase_in_words(phase);

    output(styles[phase->kind], "\n%s\n", words);
    if (json_array_size(services) == 0)
        return;
    output(STYLE_DIM, "Services:");
    for (gsize i = 0; i < json_array_size(services); i++) {
        const json_t *service = json_array_get(services, i);
        gboolean alive = json_is_true(json_object_get(service, "alive"));

        output(alive ? STYLE_DIM : STYLE_BAD, " %s%s", json_get_text(service, "name"),
               alive ? "" : " (down)");
    }
    output(STYLE_PLAIN, "\n");
}

static int
run(Cli *cli, char **arguments G_GNUC_UNUSED, GError **error)
{
    if (!cli_has_state(cli)) {
        if (cli->json)
            output_json(json_pack("{s[] s[] s[]}", "tasks", "services", "alerts"));
        else
            output(STYLE_PLAIN, "No tasks yet: `nightshift run TODO.md` starts a night.\n");
        return EXIT_OK;
    }

    g_autoptr(Txn) txn = cli_read(cli, error);

    if (txn == NULL)
        return EXIT_INCOMPLETE;

    g_autoptr(json_t) services = describe_services(cli, txn);
    pb_autofree Phase *phase = phase_read(txn, txn_get(txn, config, STORE_CURRENT));

    if (cli->json) {
        print_json(txn, phase, services);
    } else {
        print_board(txn);
        if (cli_is_working(cli))
            print_gates(txn);
        print_alerts(txn);
        print_stack(phase, services);
    }
    return txn_check(txn, error) ? EXIT_OK : EXIT_INCOMPLETE;
}

const CliVerb verb_status = {
    .name = "status",
    .summary = "List the tasks, the open alerts and the services",
    .example = "status --json",
    .group = VERB_LOOK,
    .run = run,
};
