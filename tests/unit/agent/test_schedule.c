#include "schedule.h"

#include "base/clock.h"
#include "base/pb.h"
#include "budget/budget.h"

#define NOW (1000 * DAY_MS)

typedef struct {
    Config *config;
    Night *night;
    Roster *roster;
    Ledger *ledger;
    GPtrArray *states, *capacities;
} World;

static AgentConfig *
add_agent(World *world, const char *name, guint lanes)
{
    AgentConfig *agent = pb_new(agent_config);

    agent->name = g_strdup(name);
    agent->lanes = lanes;
    pb_append(world->config, agents, agent);
    pb_append(world->config->roles, work, g_strdup(name));
    return agent;
}

static Roster__Served *
serve(World *world, const char *instance, const char *agent)
{
    Roster__Runner *runner = pb_new(roster__runner);

    pb_set(&runner->instance, instance);
    pb_append(runner, agents, pb_new(roster__served));
    pb_set(&runner->agents[0]->agent, agent);
    pb_append(world->roster, runners, runner);
    return runner->agents[0];
}

static void
add_claim(World *world, const char *instance, const char *agent, double usd)
{
    Roster__Claim *claim = pb_new(roster__claim);

    claim->lease = pb_new(lease);
    pb_set(&claim->lease->holder, instance);
    pb_set(&claim->agent, agent);
    claim->reserved_usd = usd;
    pb_append(world->roster, claims, claim);
}

static AgentState *
add_state(World *world, const char *agent, Wait wait)
{
    AgentState *state = pb_new(agent_state);

    pb_set(&state->name, agent);
    pb_set(&state->night, world->night->id);
    state->wait = wait;
    state->until_at = NOW + HOUR_MS;
    g_ptr_array_add(world->states, state);
    return state;
}

static const Capacity *
pick(World *world, const char *runner, const char *wanted, guint attempt)
{
    g_clear_pointer(&world->capacities, g_ptr_array_unref);
    world->capacities = schedule_capacities(&(ScheduleFacts){
        world->config, world->night, world->roster, world->states, world->ledger, runner, NOW });
    return schedule_pick(world->config, world->capacities,
                         &(Demand){ RUN__ROLE__WORK, wanted, attempt });
}

static void
set_up(World *world, gconstpointer unused G_GNUC_UNUSED)
{
    *world = (World){ pb_new(config), pb_new(night), pb_new(roster), pb_new(ledger),
                      g_ptr_array_new_with_free_func(pb_free) };
    world->config->roles = pb_new(roles_config);
    world->config->budget = pb_new(budget_config);
    pb_set(&world->night->id, "tonight");
}

static void
tear_down(World *world, gconstpointer unused G_GNUC_UNUSED)
{
    pb_free(world->config);
    pb_free(world->night);
    pb_free(world->roster);
    pb_free(world->ledger);
    g_ptr_array_unref(world->states);
    g_ptr_array_unref(world->capacities);
}

static void
test_lanes_are_a_total_over_runners(World *world, gconstpointer unused G_GNUC_UNUSED)
{
    add_agent(world, "a", 3);
    g_assert_cmpint(pick(world, "one", "", 1)->wait, ==, WAIT__AGENT_DOWN);
    serve(world, "one", "a");
    serve(world, "two", "a");
    g_assert_cmpuint(pick(world, "one", "", 1)->free_lanes, ==, 2);
    g_assert_cmpuint(pick(world, "serves-others", "", 1)->free_lanes, ==, 0);
    add_claim(world, "one", "a", 0);
    add_claim(world, "one", "a", 0);
    g_assert_cmpuint(pick(world, "one", "", 1)->free_lanes, ==, 0);
    g_assert_cmpint(pick(world, "one", "", 1)->wait, ==, WAIT__NOTHING);
    g_assert_cmpuint(pick(world, "two", "", 1)->free_lanes, ==, 1);
}

static void
test_a_task_waits_only_when_all_its_agents_do(World *world, gconstpointer unused G_GNUC_UNUSED)
{
    add_agent(world, "a", 1);
    add_agent(world, "b", 1);
    add_agent(world, "strong", 1)->from_attempt = 3;
    for (gsize i = 0; i < world->config->n_agents; i++)
        serve(world, "one", world->config->agents[i]->name);
    g_assert_cmpstr(pick(world, "one", "", 2)->agent->name, ==, "a");
    g_assert_cmpstr(pick(world, "one", "", 3)->agent->name, ==, "strong");
    g_assert_cmpstr(pick(world, "one", "b", 3)->agent->name, ==, "b");
    g_assert_null(pick(world, "one", "gone", 1));
    add_state(world, "a", WAIT__LOGIN);
    g_assert_cmpstr(pick(world, "one", "", 1)->agent->name, ==, "b");
    add_state(world, "b", WAIT__AGENT_LIMIT);
    g_assert_cmpint(pick(world, "one", "", 1)->wait, ==, WAIT__AGENT_LIMIT);
    pb_set(&world->night->id, "the next");
    g_assert_cmpuint(pick(world, "one", "a", 1)->free_lanes, ==, 1);
}

static void
test_only_paid_agents_need_room(World *world, gconstpointer unused G_GNUC_UNUSED)
{
    add_agent(world, "paid", 9);
    add_agent(world, "script", 1)->command = g_strdup("true");
    serve(world, "one", "paid")->paid = TRUE;
    serve(world, "one", "script");
    add_claim(world, "two", "paid", 5);
    g_assert_cmpfloat(pick(world, "one", "paid", 1)->reserve_usd, ==, 5);
    add_claim(world, "two", "paid", 5);
    g_assert_cmpuint(pick(world, "one", "paid", 1)->free_lanes, ==, 0);
    budget_record(world->ledger, world->config->budget, 24, NOW);
    g_assert_cmpint(pick(world, "one", "paid", 1)->wait, ==, WAIT__BUDGET_STOP);
    g_assert_cmpuint(pick(world, "one", "script", 1)->free_lanes, ==, 1);
    g_assert_cmpfloat(pick(world, "one", "script", 1)->reserve_usd, ==, 0);
    add_state(world, "script", WAIT__NOTHING)->has_cost = TRUE;
    g_assert_cmpint(pick(world, "one", "script", 1)->wait, ==, WAIT__BUDGET_STOP);
}

static void
test_a_subscription_goes_by_its_windows(World *world, gconstpointer unused G_GNUC_UNUSED)
{
    AgentState *state = add_state(world, "plan", WAIT__NOTHING);
    UsageWindow *window = pb_new(usage_window);

    add_agent(world, "plan", 1);
    serve(world, "one", "plan")->subscription = TRUE;
    pb_append(state, windows, window);
    window->resets_at = NOW + HOUR_MS;
    window->used = 0.79;
    g_assert_cmpuint(pick(world, "one", "", 1)->free_lanes, ==, 1);
    g_assert_cmpfloat(pick(world, "one", "", 1)->reserve_usd, ==, 0);
    window->used = 0.8;
    g_assert_cmpint(pick(world, "one", "", 1)->wait, ==, WAIT__AGENT_LIMIT);
    world->config->budget->overage = TRUE;
    g_assert_cmpfloat(pick(world, "one", "", 1)->reserve_usd, ==, 5);
    world->config->budget->overage = FALSE;
    window->resets_at = NOW;
    g_assert_cmpuint(pick(world, "one", "", 1)->free_lanes, ==, 1);
}

#define ADD(name, test) g_test_add("/schedule/" name, World, NULL, set_up, test, tear_down)

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD("lanes-are-a-total-over-runners", test_lanes_are_a_total_over_runners);
    ADD("a-task-waits-only-when-all-its-agents-do", test_a_task_waits_only_when_all_its_agents_do);
    ADD("only-paid-agents-need-room", test_only_paid_agents_need_room);
    ADD("a-subscription-goes-by-its-windows", test_a_subscription_goes_by_its_windows);
    return g_test_run();
}
