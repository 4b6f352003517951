/* Rules about work that does not move, and capacity that has no work. */
#include "rules.h"

#include "base/clock.h"
#include "base/list.h"
#include "repo_state.pb-c.h"
#include "task/night.h"
#include "task/task.h"

/*
 * More runs of one check than any search needs for a verdict: so many, and so many for each task.
 */
#define MOST_RUNS_A_VERDICT 32
#define MOST_RUNS_A_TASK 8
/* A task may lead the gate's queue for as long as this many full runs may take. */
#define RUNS_A_SEARCH 8

/* The first task that has declared no reason to wait, in `repo` if that is not NULL. */
static const Task *
first_ready(const GPtrArray *tasks, const char *repo)
{
    FOR_EACH (Task, task, tasks)
        if (task->wait == WAIT__NOTHING && (repo == NULL || g_str_equal(task->brief->repo, repo)))
            return task;
    return NULL;
}

static const RepoState *
line_of(const Facts *facts, const char *repo)
{
    static const RepoState unopened = REPO_STATE__INIT;

    FOR_EACH (RepoState, line, facts->lines)
        if (g_str_equal(line->repo, repo))
            return line;
    return &unopened;
}

/* Lanes wait for the gate too, until it has looked at the target. */
static const Task *
waiting_for_gate(const Facts *facts, const char *repo, const RepoState *line)
{
    const Task *gating = first_ready(facts->gating, repo);
    gboolean is_open = g_str_equal(line->night, facts->night->id) && !line->stale;

    return gating != NULL || is_open ? gating : first_ready(facts->queued, repo);
}

static void
examine_gate(const Facts *facts, const RepoConfig *repo, GPtrArray *symptoms)
{
    const gint64 patience = facts->config->heartbeat->gate_stall_ms;
    const RepoState *line = line_of(facts, repo->name);
    const Task *task = waiting_for_gate(facts, repo->name, line);

    if (task == NULL)
        return;

    g_autofree char *limit = clock_format_duration(patience + line->step_timeout_ms);
    Symptom *still = symptoms_add(symptoms, repo->name, patience + line->step_timeout_ms,
                                  "%s waits for the gate, which has had no result for %s; see "
                                  "`nightshift logs gate`",
                                  task->id, limit);
    Symptom *circling = symptoms_add(symptoms, repo->name, patience,
                                     "%s waits for the gate, which runs check after check with no "
                                     "verdict; see `nightshift logs gate`",
                                     task->id);

    still->progress = g_strdup_printf("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT, line->verdicts,
                                      line->checks_done);
    circling->progress = g_strdup_printf("%" G_GUINT64_FORMAT, line->verdicts);
    circling->effort = line->checks_done;
    circling->most_effort =
        (MOST_RUNS_A_VERDICT + MOST_RUNS_A_TASK * facts->gating->len) * MAX(repo->n_checks, 1);
}

void
rule_gate_stalled(const Facts *facts, GPtrArray *symptoms)
{
    for (gsize i = 0; night_is_under_way(facts->night) && i < facts->config->n_repos; i++)
        examine_gate(facts, facts->config->repos[i], symptoms);
}

static void
add_backlog(GPtrArray *symptoms, const char *queue, const Task *task, gint64 limit_ms)
{
    if (task == NULL)
        return;

    g_autofree char *limit = clock_format_duration(limit_ms);

    symptoms_add(symptoms, queue, limit_ms, "%s has been in the state %s for over %s", task->id,
                 task_state_name(task->state), limit)
        ->progress = g_strdup_printf("%s %" G_GINT64_FORMAT, task->id, task->moved_at);
}

static gint64
longest_run(const Config *config)
{
    gint64 longest = 0;

    for (gsize i = 0; i < config->n_agents; i++)
        longest = MAX(longest, config->agents[i]->timeout_ms);
    return longest;
}

/* A long list of briefs is no fault, so only the time at the front counts, except on the board. */
void
rule_backlog(const Facts *facts, GPtrArray *symptoms)
{
    const Config *config = facts->config;
    const gint64 limit = config->heartbeat->backlog_ms;
    const gint64 for_lane = limit + longest_run(config);
    const gint64 for_gate = limit + RUNS_A_SEARCH * rules_checks_timeout(config, NULL);
    const Task *queued = first_ready(facts->queued, NULL);

    if (night_is_under_way(facts->night))
        add_backlog(symptoms, "gate", first_ready(facts->gating, NULL), for_gate);
    if (!night_takes_new_work(facts->night))
        return;
    if (queued != NULL && g_str_equal(line_of(facts, queued->brief->repo)->night, facts->night->id))
        add_backlog(symptoms, "work", queued, for_lane);
    add_backlog(symptoms, "review", first_ready(facts->reviewing, NULL), for_lane);
    FOR_EACH (Task, task, facts->board)
        add_backlog(symptoms, "board", task, limit);
}

/* Those that can take a task's first attempt. */
static guint
count_lanes(const Config *config)
{
    guint lanes = 0;

    for (gsize i = 0; i < config->roles->n_work; i++) {
        const AgentConfig *agent = config_agent(config, config->roles->work[i]);

        lanes += agent != NULL && agent->from_attempt <= 1 ? agent->lanes : 0;
    }
    return MAX(lanes, 1);
}

static gboolean
has_idle_lane(const Facts *facts)
{
    return night_takes_new_work(facts->night) && facts->lanes_wanted < count_lanes(facts->config);
}

gboolean
rules_want_refill(const Facts *facts)
{
    return facts->reserve > 0 && has_idle_lane(facts);
}

void
rule_lanes_idle(const Facts *facts, GPtrArray *symptoms)
{
    if (facts->reserve == 0 && has_idle_lane(facts))
        symptoms_add(symptoms, "lanes", facts->config->heartbeat->idle_ms,
                     "lanes stand idle and the reserve is empty; `nightshift add` gives them work");
}

void
rule_gate_idle(const Facts *facts, GPtrArray *symptoms)
{
    guint64 verdicts = 0;

    FOR_EACH (RepoState, line, facts->lines)
        verdicts += line->verdicts;
    if (facts->gating->len == 0 && night_takes_new_work(facts->night))
        symptoms_add(symptoms, "gate", facts->config->heartbeat->idle_ms,
                     "the gate has nothing to test")
            ->progress = g_strdup_printf("%" G_GUINT64_FORMAT, verdicts);
}
