#include "base/clock.h"
#include "diagnosis.h"
#include "world.h"

/* Asserts what opened and cleared in that time. */
#define expect(world, ms, wanted)                                                                  \
    G_STMT_START                                                                                   \
    {                                                                                              \
        world_wait(world, ms);                                                                     \
        g_assert_cmpstr(g_strchomp((world)->trace->str), ==, wanted);                              \
        g_string_truncate((world)->trace, 0);                                                      \
    }                                                                                              \
    G_STMT_END

static void
gate_without_results_is_stalled(World *world)
{
    world_add_task(world, "a", TASK__STATE__GATING);
    expect(world, 9 * MINUTE_MS, "");
    expect(world, 2 * MINUTE_MS, "+gate-stalled/app");
    world->repo_state->step_timeout_ms = 40 * MINUTE_MS; /* Starting again is no result. */
    expect(world, MINUTE_MS, "");
    world->repo_state->verdicts++;
    expect(world, MINUTE_MS, "-gate-stalled/app");
}

static void
long_suite_is_no_stall(World *world)
{
    world_add_task(world, "a", TASK__STATE__GATING);
    world->repo_state->step_timeout_ms = 40 * MINUTE_MS;
    for (int run = 0; run < 6; run++, world->repo_state->checks_done++)
        expect(world, 39 * MINUTE_MS, "");
    expect(world, 51 * MINUTE_MS, "+gate-stalled/app");
}

static void
busy_gate_without_verdicts_is_stalled(World *world)
{
    world_add_task(world, "a", TASK__STATE__GATING);
    world->repo_state->step_timeout_ms = 40 * MINUTE_MS;
    for (int run = 0; run < 60; run++, world->repo_state->checks_done++)
        expect(world, 10 * SECOND_MS, "");
    expect(world, 10 * SECOND_MS, "+gate-stalled/app");
}

static void
long_search_of_a_large_batch_is_no_stall(World *world)
{
    for (int i = 0; i < 64; i++)
        world_add_task(world, "a", TASK__STATE__GATING);
    for (int run = 0; run < 300; run++, world->repo_state->checks_done++)
        expect(world, 30 * SECOND_MS, "");
}

static void
gate_that_never_opens_is_stalled(World *world)
{
    world_add_task(world, "a", TASK__STATE__QUEUED);
    pb_set(&world->repo_state->night, "yesterday");
    expect(world, 11 * MINUTE_MS, "+gate-stalled/app");
}

static void
declared_waiting_is_never_stuck(World *world)
{
    Activity *lane = world_start_lane(world, "c");

    world_add_task(world, "a", TASK__STATE__GATING)->wait = WAIT__CI;
    world_add_task(world, "b", TASK__STATE__QUEUED)->wait = WAIT__AGENT_LIMIT;
    pb_set(&lane->waiting_for, "gpu");
    lane->same_calls = lane->same_failures = 50;
    expect(world, 9 * HOUR_MS, "");
    pb_set(&lane->waiting_for, "");
    expect(world, MINUTE_MS, "+lane-failing/c");
}

static void
silent_lane(World *world)
{
    Activity *lane = world_start_lane(world, "a");

    world_start_lane(world, "quiet-script")->reports_progress = FALSE;
    expect(world, 14 * MINUTE_MS, "");
    expect(world, 2 * MINUTE_MS, "+lane-silent/a");
    lane->output_bytes++;
    expect(world, MINUTE_MS, "-lane-silent/a");
}

static void
child_gets_as_long_as_the_checks(World *world)
{
    Activity *lane = world_start_lane(world, "a");

    pb_set(&lane->child, "godot --script inspect.gd");
    expect(world, 39 * MINUTE_MS, "");
    expect(world, 2 * MINUTE_MS, "+child-overdue/a");
    world_end_lane(world, lane);
    expect(world, MINUTE_MS, "-child-overdue/a");
}

static void
spinning_lane_and_overdue_hold(World *world)
{
    Activity *lane = world_start_lane(world, "a");

    lane->same_calls = 9;
    expect(world, MINUTE_MS, "");
    lane->same_calls = 10;
    expect(world, MINUTE_MS, "+lane-spinning/a");
    pb_set(&lane->overdue, "gpu");
    expect(world, MINUTE_MS, "+hold-overdue/a");
}

static void
restart_neither_clears_nor_repeats(World *world)
{
    world_add_task(world, "a", TASK__STATE__GATING);
    expect(world, 11 * MINUTE_MS, "+gate-stalled/app");
    world_restart_heartbeat(world);
    expect(world, 30 * MINUTE_MS, "");
    world->repo_state->verdicts++;
    expect(world, MINUTE_MS, "-gate-stalled/app");
}

static void
board_backlog_is_by_age(World *world)
{
    Task *first = world_add_task(world, "a", TASK__STATE__BOARD);

    world_add_task(world, "b", TASK__STATE__BOARD);
    expect(world, HOUR_MS, "");
    first->state = TASK__STATE__CANCELLED;
    expect(world, 31 * MINUTE_MS, "+backlog/board");
    world->night->paused = TRUE;
    expect(world, MINUTE_MS, "-backlog/board");
}

static void
queue_that_stands_still(World *world)
{
    world_add_task(world, "a", TASK__STATE__QUEUED);
    expect(world, 149 * MINUTE_MS, "");
    expect(world, 2 * MINUTE_MS, "+backlog/work");
}

static void
add_mishap(World *world, char *signature)
{
    g_ptr_array_add(
        world->harness_errors,
        g_memdup2(&(HarnessError){ signature, "no space", world->now }, sizeof(HarnessError)));
}

static void
only_the_same_error_repeats(World *world)
{
    add_mishap(world, "one");
    add_mishap(world, "other");
    add_mishap(world, "one");
    expect(world, MINUTE_MS, "");
    add_mishap(world, "one");
    expect(world, MINUTE_MS, "+error-repeating/one");
    expect(world, 30 * MINUTE_MS, "-error-repeating/one");
}

static void
disk_that_hovers_makes_one_alert(World *world)
{
    Disk disk = { "/d", 300000000 };

    g_ptr_array_add(world->disks, &disk);
    expect(world, MINUTE_MS, "");
    disk.free_bytes = 240000000;
    expect(world, MINUTE_MS, "+disk-low//d");
    disk.free_bytes = 260000000;
    expect(world, MINUTE_MS, "");
    disk.free_bytes = 600000000;
    expect(world, MINUTE_MS, "-disk-low//d");
}

static void
probe_keeps_its_alert_until_it_passes(World *world)
{
    ProbeResult probe = { PROBE_COMMAND, "db" };

    g_ptr_array_add(world->probes, &probe);
    expect(world, MINUTE_MS, "");
    probe = (ProbeResult){ PROBE_COMMAND, "db", TRUE, "refused" };
    expect(world, MINUTE_MS, "+probe-failing/db");
    world_restart_heartbeat(world);
    probe = (ProbeResult){ PROBE_COMMAND, "db" };
    expect(world, MINUTE_MS, "");
    probe.has_run = TRUE;
    expect(world, MINUTE_MS, "-probe-failing/db");
}

static void
server_is_one_alert_whoever_finds_it(World *world)
{
    ProbeResult probe = { PROBE_SERVER, "gemma", TRUE, "refused" };
    AgentState *state = pb_new(agent_state);

    g_ptr_array_add(world->probes, &probe);
    expect(world, 30 * SECOND_MS, "");
    expect(world, 30 * SECOND_MS, "+agent-down/gemma");
    pb_set(&state->name, "gemma");
    state->wait = WAIT__AGENT_DOWN;
    g_ptr_array_add(world->agents, state);
    g_ptr_array_set_size(world->probes, 0);
    expect(world, MINUTE_MS, "");
    state->wait = WAIT__NOTHING;
    expect(world, MINUTE_MS, "-agent-down/gemma");
}

static void
idleness_is_only_a_notice(World *world)
{
    world->config->heartbeat->idle_ms = 15 * MINUTE_MS;
    expect(world, 16 * MINUTE_MS, "+lanes-idle/lanes +gate-idle/gate");
    g_assert_cmpuint(world->faults, ==, 0);
    world->night->ended_at = 1;
    expect(world, MINUTE_MS, "-gate-idle/gate -lanes-idle/lanes");
}

static void
refill_only_for_an_idle_lane(World *world)
{
    g_assert_false(world_wants_refill(world));
    world->reserve = 3;
    world_add_task(world, "a", TASK__STATE__WORKING);
    g_assert_true(world_wants_refill(world));
    world->night->draining = TRUE;
    g_assert_false(world_wants_refill(world));
    world->night->draining = FALSE;
    world_add_task(world, "b", TASK__STATE__QUEUED);
    g_assert_false(world_wants_refill(world));
}

static void
test_triage_picks_only_from_the_lists(void)
{
    g_autofree char *good =
        diagnosis_on_alert("{\"cause\": \"dead_server\", \"next\": \"restart\"}");
    g_autofree char *tests =
        diagnosis_on_red("{\"tests\": [{\"test\": \"a\", \"cause\": \"flaky\"},"
                         "{\"test\": \"b\", \"cause\": \"merge it\"}, 7]}");

    g_assert_cmpstr(good, ==, "likely cause: dead_server; next step: restart");
    g_assert_cmpstr(tests, ==, "likely causes: a: flaky");
    g_assert_null(diagnosis_on_alert("{\"cause\": \"dead_server\", \"next\": \"rm -rf\"}"));
    g_assert_null(diagnosis_on_alert("not json"));
    g_assert_null(diagnosis_on_red(""));
}

typedef struct {
    const char *path;
    void (*play)(World *world);
} Case;

#define CASE(name)                                                                                 \
    {                                                                                              \
        "/rules/" #name, name                                                                      \
    }

static const Case cases[] = {
    CASE(gate_without_results_is_stalled),
    CASE(long_suite_is_no_stall),
    CASE(busy_gate_without_verdicts_is_stalled),
    CASE(long_search_of_a_large_batch_is_no_stall),
    CASE(gate_that_never_opens_is_stalled),
    CASE(declared_waiting_is_never_stuck),
    CASE(silent_lane),
    CASE(child_gets_as_long_as_the_checks),
    CASE(spinning_lane_and_overdue_hold),
    CASE(restart_neither_clears_nor_repeats),
    CASE(board_backlog_is_by_age),
    CASE(queue_that_stands_still),
    CASE(only_the_same_error_repeats),
    CASE(disk_that_hovers_makes_one_alert),
    CASE(probe_keeps_its_alert_until_it_passes),
    CASE(server_is_one_alert_whoever_finds_it),
    CASE(idleness_is_only_a_notice),
    CASE(refill_only_for_an_idle_lane),
};

static void
test_case(gconstpointer data)
{
    g_autoptr(World) world = world_new();

    world->config->heartbeat->idle_ms = DAY_MS;
    ((const Case *)data)->play(world);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], test_case);
    g_test_add_func("/triage/picks_only_from_the_lists", test_triage_picks_only_from_the_lists);
    return g_test_run();
}
