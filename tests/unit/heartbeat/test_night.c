/* Ten simulated hours at the default limits, with slow suites, waiting lanes and usage limits. */
#include "base/clock.h"
#include "base/list.h"
#include "world.h"

#define NIGHT_MINUTES 600
#define SEEDS 12
#define TASKS 30
#define LANES 2
#define BATCH 8

typedef enum { THINKING, IN_SUITE, WAITING, PHASES } Phase;

typedef struct {
    Task *task;
    Activity *activity;
    Phase phase;
    int phase_left, run_left; /* minutes; a run's clock stands while it waits */
} SimLane;

typedef struct {
    World *world;
    GRand *dice;
    SimLane lanes[LANES];
    int check_left, runs_left, turn_left, limit_left;
    guint landed, waits, suites;
    gboolean gate_is_jammed;
} Sim;

static int
roll(Sim *sim, int least, int most)
{
    return g_rand_int_range(sim->dice, least, most + 1);
}

static Task *
first_in(const Sim *sim, Task__State state)
{
    FOR_EACH (Task, task, sim->world->tasks)
        if (task->state == state && task->wait == WAIT__NOTHING)
            return task;
    return NULL;
}

static void
move(const Sim *sim, Task *task, Task__State state)
{
    task->state = state;
    task->moved_at = sim->world->now;
}

static void
change_phase(Sim *sim, SimLane *lane)
{
    static const int longest[] = { [THINKING] = 12, [IN_SUITE] = 38, [WAITING] = 25 };

    lane->phase = lane->phase == THINKING ? roll(sim, THINKING, PHASES - 1) : THINKING;
    lane->phase_left = roll(sim, 1, longest[lane->phase]);
    lane->activity->steps++;
    lane->activity->same_failures = roll(sim, 0, 3);
    lane->activity->same_calls = lane->phase == WAITING ? 40 : roll(sim, 0, 3);
    pb_set(&lane->activity->child, lane->phase == THINKING ? "" : "make test");
    pb_set(&lane->activity->waiting_for, lane->phase == WAITING ? "the test machine" : "");
    sim->waits += lane->phase == WAITING;
    sim->suites += lane->phase == IN_SUITE;
}

static void
step_lane(Sim *sim, SimLane *lane)
{
    if (lane->task != NULL && lane->phase != WAITING && --lane->run_left == 0) {
        if (lane->task->state == TASK__STATE__REVIEWING && roll(sim, 1, 5) == 1)
            move(sim, lane->task, TASK__STATE__BOARD);
        else
            move(sim, lane->task, lane->task->state + 1);
        lane->task->started = FALSE;
        world_end_lane(sim->world, lane->activity);
        lane->task = NULL;
    }
    if (lane->task != NULL) {
        if (--lane->phase_left <= 0)
            change_phase(sim, lane);
        return;
    }

    Task *review = first_in(sim, TASK__STATE__REVIEWING);
    Task *next = review != NULL && !review->started ? review : first_in(sim, TASK__STATE__QUEUED);

    if (next == NULL)
        return;
    next->started = TRUE;
    if (next != review)
        move(sim, next, TASK__STATE__WORKING);
    *lane = (SimLane){ next, world_start_lane(sim->world, next->id), THINKING, 1,
                       next == review ? roll(sim, 1, 10) : roll(sim, 5, 58) };
}

static void
step_gate(Sim *sim)
{
    RepoState *repo_state = sim->world->repo_state;

    if (sim->gate_is_jammed || first_in(sim, TASK__STATE__GATING) == NULL)
        return;
    if (sim->check_left > 0 && --sim->check_left > 0)
        return;
    if (repo_state->step_timeout_ms > 0) {
        repo_state->checks_done++;
        sim->runs_left--;
    } else {
        sim->runs_left = roll(sim, 1, 4) == 1 ? roll(sim, 3, 6) : 1; /* A red batch is searched. */
    }
    repo_state->step_timeout_ms = sim->runs_left > 0 ? 40 * MINUTE_MS : 0;
    sim->check_left = sim->runs_left > 0 ? roll(sim, 25, 39) : 0;
    for (int i = 0; sim->runs_left == 0 && i < BATCH && first_in(sim, TASK__STATE__GATING); i++) {
        move(sim, first_in(sim, TASK__STATE__GATING), TASK__STATE__LANDED);
        repo_state->verdicts++;
        sim->landed++;
    }
}

static void
step_board_and_limits(Sim *sim)
{
    if (sim->turn_left == 0 && first_in(sim, TASK__STATE__BOARD) != NULL)
        sim->turn_left = roll(sim, 2, 40);
    else if (sim->turn_left > 0 && --sim->turn_left == 0)
        for (Task *task; (task = first_in(sim, TASK__STATE__BOARD)) != NULL;)
            move(sim, task, TASK__STATE__QUEUED);

    sim->limit_left = roll(sim, 1, 500) == 1 ? 180 : MAX(sim->limit_left - 1, 0);
    FOR_EACH (Task, task, sim->world->tasks)
        if (task->state == TASK__STATE__QUEUED)
            task->wait = sim->limit_left > 0 ? WAIT__AGENT_LIMIT : WAIT__NOTHING;
}

static void
play_night(Sim *sim, guint32 seed, int jam_at_minute)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);

    sim->dice = dice;
    for (int i = 0; i < TASKS; i++) {
        g_autofree char *id = g_strdup_printf("t%d", i);

        world_add_task(sim->world, id, TASK__STATE__QUEUED);
    }
    for (int minute = 0; minute < NIGHT_MINUTES; minute++) {
        sim->gate_is_jammed |= minute == jam_at_minute;
        step_board_and_limits(sim);
        for (int i = 0; i < LANES; i++)
            step_lane(sim, &sim->lanes[i]);
        step_gate(sim);
        if (roll(sim, 1, 300) == 1)
            world_restart_heartbeat(sim->world);
        world_wait(sim->world, MINUTE_MS);
    }
}

static void
test_healthy_night_raises_no_fault(void)
{
    guint landed = 0, waits = 0, suites = 0;

    for (guint32 seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(World) world = world_new();
        Sim sim = { world };

        play_night(&sim, seed, -1);
        if (world->faults > 0)
            g_error("seed %u: %s", seed, world->trace->str);
        landed += sim.landed;
        waits += sim.waits;
        suites += sim.suites;
    }
    g_test_message("%u landed, %u waits, %u suites in lanes", landed, waits, suites);
    g_assert_cmpuint(MIN(landed, MIN(waits, suites)), >, 5 * SEEDS);
}

static void
test_same_night_with_a_jammed_gate_does(void)
{
    g_autoptr(World) world = world_new();
    Sim sim = { world };

    play_night(&sim, 1, 120);
    g_assert_nonnull(g_strrstr(world->trace->str, "+gate-stalled/app"));
    g_assert_null(g_strrstr(world->trace->str, "-gate-stalled/app"));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/night/healthy-raises-no-fault", test_healthy_night_raises_no_fault);
    g_test_add_func("/night/jammed-gate-does", test_same_night_with_a_jammed_gate_does);
    return g_test_run();
}
