/* What a night would do, and within which limits. */
#include "preflight/preflight.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/pb.h"
#include "base/text.h"
#include "budget/budget.h"
#include "detect/detect.h"
#include "output.h"
#include "preflight/needs.h"
#include "task/task.h"

#define LONGEST_COMMAND 100

static const char *const outcomes[] = {
    [MODE__RESEARCH] = "only notes are written",
    [MODE__DIFF] = "work is kept as patches",
    [MODE__BRANCH] = "work lands on a nightshift/DATE branch",
    [MODE__MERGE] = "work lands on it, and nothing is pushed",
    [MODE__PUSH] = "work is pushed to it",
};

static void
print_command(const char *label, const char *command)
{
    g_autofree char *line = text_one_line(command, LONGEST_COMMAND);

    output(STYLE_PLAIN, "    %s: %s\n", label, line);
}

static void
print_repo(const RepoConfig *repo)
{
    output(STYLE_PLAIN, "  %s, from %s: %s\n", repo->name, repo->target, outcomes[repo->mode]);
    if (repo->setup != NULL)
        print_command("setup", repo->setup);
    for (gsize i = 0; i < repo->n_services; i++) {
        g_autofree char *label = g_strconcat("service ", repo->services[i]->name, NULL);

        print_command(label, repo->services[i]->run);
    }
    for (gsize i = 0; i < repo->n_checks; i++) {
        const CheckConfig *check = repo->checks[i];
        g_autofree char *label = g_strconcat("check ", check->name, NULL);

        print_command(label, detect_check_label(check));
    }
    if (repo->n_decrypt > 0)
        output(STYLE_WARN,
               "    decrypt: agents and their models can read the files that it lists\n");
    if (repo->may_change_tests)
        output(STYLE_WARN, "    may_change_tests: a task can change what tests expect, unasked\n");
    if (repo->n_checks == 0 && repo->mode != MODE__RESEARCH)
        output(STYLE_WARN, "    no check: results are reviewed, not tested\n");
}

static void
print_agent(const Config *config, const AgentConfig *agent)
{
    g_autofree char *roles = needs_roles_of(config->roles, agent->name);
    g_autofree char *timeout = clock_format_duration(agent->timeout_ms);

    output(STYLE_PLAIN, "  %s: %s; %u %s, %s a run at most\n", agent->name,
           text_or(roles, "no role"), agent->lanes, agent->lanes == 1 ? "lane" : "lanes", timeout);
}

static void
print_brief(const Config *config, const Brief *brief, const char *state)
{
    g_autofree char *after = text_join(", ", brief->after, brief->n_after);
    g_autofree char *scope = text_join(", ", brief->scope, brief->n_scope);
    const struct {
        const char *label, *value;
    } details[] = {
        { "now", state },
        { "in", config->n_repos > 1 ? brief->repo : NULL },
        { "mode", brief->mode != MODE__INHERIT ? pb_enum_name(mode, brief->mode) : NULL },
        { "after", after },
        { "follows", brief->follows },
        { "only", scope },
        { "by", brief->agent },
        { "may", brief->may_remove_tests   ? "remove tests"
                 : brief->may_change_tests ? "change tests"
                                           : NULL },
    };

    output(STYLE_BOLD, "  %s", brief->id);
    output(STYLE_PLAIN, "  %s", brief->title);
    for (gsize i = 0; i < G_N_ELEMENTS(details); i++)
        if (!text_is_empty(details[i].value))
            output(STYLE_DIM, " (%s %s)", details[i].label, details[i].value);
    output(STYLE_PLAIN, "\n");
}

static void
print_limits(const Config *config, gint64 until)
{
    const BudgetConfig *budget = config->budget;
    g_autofree char *end = clock_format(until, "%a %H:%M");
    g_autofree char *window = clock_format_duration(budget->window_ms);
    g_autofree char *proof = clock_format_duration(config->gate->proof_timeout_ms);

    output(STYLE_BOLD, "Limits\n");
    output(STYLE_PLAIN, "  ends by %s; attempts for each task: %u\n", end, config->attempts);
    output(STYLE_PLAIN, "  proof: %s for each task, beyond its old tests\n", proof);
    output(STYLE_PLAIN, "  paid use: $%.2f a run; pause at $%.2f in %s; stop at $%.2f in a day\n",
           budget_cap(budget), budget->pause_usd, window, budget->stop_usd);
    output(STYLE_PLAIN, "  subscriptions: up to %u%% of a window\n", budget->subscription_percent);
    output(config->sandbox->backend == SANDBOX_CONFIG__BACKEND__NONE ? STYLE_WARN : STYLE_PLAIN,
           "  sandbox: %s\n", pb_enum_name(sandbox_config__backend, config->sandbox->backend));
}

static void
print_text(const Config *config, GPtrArray *briefs, GPtrArray *earlier, gint64 until)
{
    output(STYLE_BOLD, "Tasks (%u)\n", briefs->len + earlier->len);
    FOR_EACH (Task, task, earlier)
        print_brief(config, task->brief, task_state_name(task->state));
    FOR_EACH (Brief, brief, briefs)
        print_brief(config, brief, NULL);
    output(STYLE_BOLD, "Repositories\n");
    for (gsize i = 0; i < config->n_repos; i++)
        print_repo(config->repos[i]);
    output(STYLE_BOLD, "Agents\n");
    for (gsize i = 0; i < config->n_agents; i++)
        print_agent(config, config->agents[i]);
    print_limits(config, until);
    output(STYLE_DIM, "This was a dry run: nothing was added or started.\n");
}

static json_t *
task_json(const Brief *brief, Task__State state)
{
    json_t *task = json_from_message(brief);

    json_object_set_new(task, "state", json_text(task_state_name(state)));
    return task;
}

static void
print_json(const Config *config, GPtrArray *briefs, GPtrArray *earlier, gint64 until)
{
    json_t *plan = json_from_message(config), *tasks = json_array();

    FOR_EACH (Task, task, earlier)
        json_array_append_new(tasks, task_json(task->brief, task->state));
    FOR_EACH (Brief, brief, briefs)
        json_array_append_new(tasks, task_json(brief, TASK__STATE__NEW));
    json_object_del(plan, "notify"); /* These two can hold secrets. */
    json_object_del(json_object_get(plan, "heartbeat"), "dead_man_url");
    json_object_set_new(plan, "tasks", tasks);
    json_object_set_new(plan, "until", json_integer(until));
    output_json(plan);
}

void
preflight_print_plan(const Config *config, GPtrArray *briefs, GPtrArray *unfinished, gint64 until,
                     gboolean json)
{
    g_autoptr(GPtrArray) earlier = g_ptr_array_new();
    g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);

    FOR_EACH (Brief, brief, briefs)
        g_hash_table_add(given, brief->id);
    FOR_EACH (Task, task, unfinished)
        if (!g_hash_table_contains(given, task->id))
            g_ptr_array_add(earlier, task);
    (json ? print_json : print_text)(config, briefs, earlier, until);
}
