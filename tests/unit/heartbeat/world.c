#include "world.h"

#include "base/list.h"

static Config *
default_config(void)
{
    Config *config = pb_new(config);
    RepoConfig *repo = pb_new(repo_config);
    AgentConfig *agent = pb_new(agent_config);

    repo->name = g_strdup("app");
    pb_append(repo, checks, pb_new(check_config));
    pb_append(config, repos, repo);
    agent->name = g_strdup("claude");
    agent->lanes = 2;
    pb_append(config, agents, agent);
    config->roles = pb_new(roles_config);
    pb_append(config->roles, work, g_strdup("claude"));
    config->gate = pb_new(gate_config);
    config->heartbeat = pb_new(heartbeat_config);
    return config;
}

World *
world_new(void)
{
    World *world = g_new0(World, 1);

    world->config = default_config();
    world->night = pb_new(night);
    world->repo_state = pb_new(repo_state);
    pb_set(&world->night->id, "tonight");
    pb_set(&world->repo_state->repo, "app");
    pb_set(&world->repo_state->night, "tonight");
    world->tasks = g_ptr_array_new_with_free_func(pb_free);
    world->runs = g_ptr_array_new_with_free_func(pb_free);
    world->activities = g_ptr_array_new_with_free_func(pb_free);
    world->repo_states = g_ptr_array_new_with_free_func(pb_free);
    world->agents = g_ptr_array_new_with_free_func(pb_free);
    world->alerts = g_ptr_array_new_with_free_func(pb_free);
    world->disks = g_ptr_array_new();
    world->harness_errors = g_ptr_array_new_with_free_func(g_free);
    world->probes = g_ptr_array_new();
    g_ptr_array_add(world->repo_states, world->repo_state);
    world->history = symptom_history_new();
    world->trace = g_string_new(NULL);
    return world;
}

void
world_free(World *world)
{
    GPtrArray *lists[] = { world->tasks,       world->runs,           world->activities,
                           world->repo_states, world->agents,         world->alerts,
                           world->disks,       world->harness_errors, world->probes };

    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    pb_free(world->config);
    pb_free(world->night);
    symptom_history_free(world->history);
    g_string_free(world->trace, TRUE);
    g_free(world);
}

Task *
world_add_task(World *world, const char *id, Task__State state)
{
    Task *task = pb_new(task);

    pb_set(&task->id, id);
    task->state = state;
    task->brief = pb_new(brief);
    pb_set(&task->brief->repo, "app");
    g_ptr_array_add(world->tasks, task);
    return task;
}

Activity *
world_start_lane(World *world, const char *task)
{
    Run *run = pb_new(run);
    Activity *activity = pb_new(activity);

    pb_setf(&run->id, "%s#%" G_GINT64_FORMAT, task, world->now);
    pb_set(&run->task, task);
    pb_set(&run->agent, "claude");
    pb_set(&activity->run, run->id);
    activity->reports_progress = TRUE;
    g_ptr_array_add(world->runs, run);
    g_ptr_array_add(world->activities, activity);
    return activity;
}

void
world_end_lane(World *world, Activity *lane)
{
    guint index;

    g_assert_true(g_ptr_array_find(world->activities, lane, &index));
    g_ptr_array_remove_index(world->runs, index);
    g_ptr_array_remove_index(world->activities, index);
}

static GPtrArray *
tasks_in_state(const World *world, Task__State state)
{
    GPtrArray *tasks = g_ptr_array_new();

    FOR_EACH (Task, task, world->tasks)
        if (task->state == state)
            g_ptr_array_add(tasks, task);
    return tasks;
}

static HealthFacts
plain_facts(const World *world)
{
    HealthFacts facts = { world->now,
                          world->config,
                          world->night,
                          .reserve = world->reserve,
                          .runs = world->runs,
                          .activities = world->activities,
                          .repo_states = world->repo_states,
                          .agents = world->agents,
                          .alerts = world->alerts,
                          .disks = world->disks,
                          .harness_errors = world->harness_errors,
                          .probes = world->probes };

    FOR_EACH (Task, task, world->tasks)
        facts.lanes_wanted +=
            task->state == TASK__STATE__QUEUED || task->state == TASK__STATE__WORKING;
    return facts;
}

static void
record(World *world, const GPtrArray *lasting)
{
    for (guint i = world->alerts->len; i-- > 0;) {
        const Alert *alert = world->alerts->pdata[i];

        if (symptoms_match_alert(lasting, alert))
            continue;
        g_string_append_printf(world->trace, "-%s/%s ", alert->rule, alert->subject);
        g_ptr_array_remove_index(world->alerts, i);
    }
    FOR_EACH (StallSymptom, symptom, lasting) {
        if (symptom_is_open(symptom, world->alerts))
            continue;

        Alert *alert = pb_new(alert);

        pb_set(&alert->rule, symptom->rule);
        pb_set(&alert->subject, symptom->subject);
        g_ptr_array_add(world->alerts, alert);
        g_string_append_printf(world->trace, "+%s/%s ", alert->rule, alert->subject);
        world->faults += symptom->kind != ALERT__KIND__NOTICE;
    }
}

static void
make_pass(World *world)
{
    HealthFacts facts = plain_facts(world);
    g_autoptr(GPtrArray) queued = tasks_in_state(world, TASK__STATE__QUEUED);
    g_autoptr(GPtrArray) reviewing = tasks_in_state(world, TASK__STATE__REVIEWING);
    g_autoptr(GPtrArray) gating = tasks_in_state(world, TASK__STATE__GATING);
    g_autoptr(GPtrArray) board = tasks_in_state(world, TASK__STATE__BOARD);

    facts.queued = queued;
    facts.reviewing = reviewing;
    facts.gating = gating;
    facts.board = board;

    g_autoptr(GPtrArray) symptoms = rules_examine(&facts);
    g_autoptr(GPtrArray) lasting =
        symptom_history_observe(world->history, symptoms, world->alerts, world->now);

    record(world, lasting);
}

void
world_wait(World *world, gint64 ms)
{
    for (gint64 end = world->now + ms; world->now < end;) {
        make_pass(world);
        world->now += world->config->heartbeat->interval_ms;
    }
}

void
world_restart_heartbeat(World *world)
{
    symptom_history_free(world->history);
    world->history = symptom_history_new();
}

gboolean
world_wants_refill(World *world)
{
    const HealthFacts facts = plain_facts(world);

    return rules_want_refill(&facts);
}
