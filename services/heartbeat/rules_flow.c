/* Rules about work that does not move, and capacity that has no work. */
#include "rules.h"

#include "base/clock.h"
#include "base/list.h"
#include "repo_state.pb-c.h"
#include "task/night.h"
#include "task/task.h"

/* An upper bound on the runs of one check that a search needs: a base, plus some for each task. */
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
repo_state_of(const HealthFacts *facts, const char *repo)
{
    static const RepoState unopened = REPO_STATE__INIT;

    FOR_EACH (RepoState, repo_state, facts->repo_states)
        if (g_str_equal(repo_state->repo, repo))
            return repo_state;
    return &unopened;
}

/* Lanes wait for the gate too, until it has looked at the target. */
static const Task *
waiting_for_gate(const HealthFacts *facts, const char *repo, const RepoState *repo_state)
{
    const Task *gating = first_ready(facts->gating, repo);
    gboolean is_open = g_str_equal(repo_state->night, facts->night->id) && !repo_state->stale;

    return gating != NULL || is_open ? gating : first_ready(facts->queued, repo);
}

static void
examine_gate(const HealthFacts *facts, const RepoConfig *repo, GPtrArray *symptoms)
{
    const gint64 patience = facts->config->heartbeat->gate_stall_ms;
    const RepoState *repo_state = repo_state_of(facts, repo->name);
    const Task *task = waiting_for_gate(facts, repo->name, repo_state);

    if (task == NULL)
        return;

    g_autofree char *limit = clock_format_duration(patience + repo_state->step_timeout_ms);
    StallSymptom *still = symptoms_add(symptoms, repo->name, patience + repo_state->step_timeout_ms,
                                       "%s waits for the gate, which has had no result for %s; see "
                                       "`nightshift logs gate`",
                                       task->id, limit);
    StallSymptom *circling =
        symptoms_add(symptoms, repo->name, patience,
                     "%s waits for the gate, which runs check after check with no "
                     "verdict; see `nightshift logs gate`",
                     task->id);

    still->progress = g_strdup_printf("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT,
                                      repo_state->verdicts, repo_state->checks_done);
    circling->progress = g_strdup_printf("%" G_GUINT64_FORMAT, repo_state->verdicts);
    circling->effort = repo_state->checks_done;
    circling->most_effort =
        (MOST_RUNS_A_VERDICT + MOST_RUNS_A_TASK * facts->gating->len) * MAX(repo->n_checks, 1);
}

void
rule_gate_stalled(const HealthFacts *facts, GPtrArray *symptoms)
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

/*
 * A long queue is normal, so only a task's time at its front counts. On the board, all time counts.
 */
void
rule_backlog(const HealthFacts *facts, GPtrArray *symptoms)
{
    const Config *config = facts->config;
    const gint64 limit = config->heartbeat->backlog_ms;
    gint64 for_lane = limit;
    /* A batch lands only when each of its tasks has been proved. */
    const gint64 for_gate = limit + RUNS_A_SEARCH * rules_checks_timeout(config, NULL) +
                            facts->gating->len * config->gate->proof_timeout_ms;
    const Task *queued = first_ready(facts->queued, NULL);

    for (gsize i = 0; i < config->n_agents; i++)
        for_lane = MAX(for_lane, limit + config->agents[i]->timeout_ms);
    if (night_is_under_way(facts->night))
        add_backlog(symptoms, "gate", first_ready(facts->gating, NULL), for_gate);
    if (!night_takes_new_work(facts->night))
        return;
    if (queued != NULL &&
        g_str_equal(repo_state_of(facts, queued->brief->repo)->night, facts->night->id))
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
has_idle_lane(const HealthFacts *facts)
{
    return night_takes_new_work(facts->night) && facts->lanes_wanted < count_lanes(facts->config);
}

gboolean
rules_want_refill(const HealthFacts *facts)
{
    return facts->reserve > 0 && has_idle_lane(facts);
}

void
rule_lanes_idle(const HealthFacts *facts, GPtrArray *symptoms)
{
    if (facts->reserve == 0 && has_idle_lane(facts))
        symptoms_add(symptoms, "lanes", facts->config->heartbeat->idle_ms,
                     "lanes stand idle and the reserve is empty; `nightshift add` gives them work");
}

void
rule_gate_idle(const HealthFacts *facts, GPtrArray *symptoms)
{
    guint64 verdicts = 0;

    FOR_EACH (RepoState, repo_state, facts->repo_states)
        verdicts += repo_state->verdicts;
    if (facts->gating->len == 0 && night_takes_new_work(facts->night))
        symptoms_add(symptoms, "gate", facts->config->heartbeat->idle_ms,
                     "the gate has nothing to test")
            ->progress = g_strdup_printf("%" G_GUINT64_FORMAT, verdicts);
}

gint64
rules_checks_timeout(const Config *config, const RepoConfig *repo)
{
    gint64 timeout = 0;

    for (gsize i = 0; repo != NULL && i < repo->n_checks; i++)
        timeout += repo->checks[i]->timeout_ms;
    for (gsize i = 0; repo == NULL && i < config->n_repos; i++) {
        gint64 its_own = rules_checks_timeout(config, config->repos[i]);

        timeout = MAX(timeout, its_own);
    }
    return timeout;
}
