/*
 * Thousands of seeded queues through the production search. `-m thorough` runs ten times as many.
 */
#include "simulator.h"

static guint
times(guint count)
{
    return g_test_thorough() ? 10 * count : count;
}

static gboolean
one_in(GRand *dice, int chances)
{
    return g_rand_int_range(dice, 0, chances) == 0;
}

/* Tests are shared out so that removing one never hides another branch's fault. */
static SimBranch
random_branch(GRand *dice, guint index, double risk, gboolean flaky)
{
    SimBranch branch = { .test = g_rand_int_range(dice, 0, 8) };

    if (g_rand_double(dice) < risk)
        branch.kind = g_rand_int_range(dice, SIM_BREAKS_TEST, SIM_KINDS);
    if (branch.kind == SIM_BREAKS_AT_TIMES && !flaky)
        branch.kind = SIM_BREAKS_TEST;
    if (branch.kind == SIM_REMOVES_TEST || branch.kind == SIM_RENAMES_TEST)
        branch.test += 8;
    if (index > 0)
        branch.other = g_rand_int_range(dice, 0, (int)index);
    else if (branch.kind == SIM_CONFLICTS_WITH || branch.kind == SIM_STACKED_ON)
        branch.kind = SIM_GOOD;
    return branch;
}

static Sim
random_queue(guint32 seed, gboolean flaky)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
    Sim sim = sim_new(g_rand_int_range(dice, 0, SIM_RERUN + 1), g_rand_int_range(dice, 1, 17));
    const double risk = g_rand_double_range(dice, 0, 0.6);
    const int pace = one_in(dice, 2) ? 1 : 4;

    sim.seed = seed;
    sim.slots = one_in(dice, 3) ? g_rand_int_range(dice, 2, 5) : 1;
    sim.lint = one_in(dice, 3);
    sim.ci = one_in(dice, 5);
    sim.canary = seed % 2 == 0;
    sim.flakes = flaky ? 0.02 : 0;
    sim.moves = one_in(dice, 3) ? 0.04 : 0;
    sim.faults = one_in(dice, 4) ? 0.1 : 0;
    sim.debt = one_in(dice, 4) ? 20 : SIM_NOBODY;
    sim.debt_after = one_in(dice, 2) ? 0 : g_rand_int_range(dice, 1, 10);
    for (guint i = 0, at = 0; i < sim.count; i++, at += g_rand_int_range(dice, 0, pace)) {
        sim.branches[i] = random_branch(dice, i, risk, flaky);
        sim.branches[i].arrives_after = at;
    }
    if (one_in(dice, 3))
        sim.script = g_rand_int_range(dice, 0, SIM_SCRIPTS);
    if (sim.debt_after > 0 && sim.format != SIM_EXIT_CODES && !flaky)
        sim.symptom = g_rand_int_range(dice, 0, SIM_SYMPTOMS);
    return sim;
}

static void
expect(const Sim *sim, gboolean holds, const char *promise)
{
    if (holds || g_test_failed())
        return;

    Sim again = *sim;

    g_test_fail_printf("seed %u: %s", sim->seed, promise);
    g_test_message("format %d, %u slots, debt %d after %u runs", sim->format, sim->slots, sim->debt,
                   sim->debt_after);
    g_test_message("script %d, symptom %d", sim->script, sim->symptom);
    for (guint i = 0; i < sim->count; i++)
        g_test_message("branch %u: kind %d, test %d, other %d, fate %d", i, sim->branches[i].kind,
                       sim->branches[i].test, sim->branches[i].other, sim->branches[i].fate);
    again.trace = TRUE;
    again.runs = again.ended = 0;
    sim_run(&again);
}

static void
expect_sound_end(const Sim *sim)
{
    expect(sim, sim->ended, "the search ends");
    expect(sim, sim->bad_landings == 0, "no bad tree lands");
    for (guint i = 0; i < sim->count; i++)
        expect(sim, sim->branches[i].fate != SIM_WAITING, "nobody is left waiting");
}

static void
test_without_chance_every_verdict_is_right(void)
{
    const guint32 rare = 10499; /* A rerun that cannot pass, and only full runs as witnesses. */

    for (guint32 seed = 0; seed <= times(2000) && !g_test_failed(); seed++) {
        Sim sim = random_queue(seed > 0 ? seed : rare, FALSE);

        sim_run(&sim);
        expect_sound_end(&sim);
        expect(&sim, sim.false_blames == 0, "nobody innocent is blamed");
        for (guint i = 0; i < sim.count; i++) {
            const SimBranch *branch = &sim.branches[i];
            gboolean red_target = sim.debt != SIM_NOBODY && sim.format == SIM_EXIT_CODES;

            expect(&sim, branch->fate != SIM_HELD || red_target, "only a red target holds");
            expect(&sim, branch->fate != SIM_GAVE_UP, "nobody is given up on");
            expect(&sim, branch->fate != SIM_ASKED || branch->kind == SIM_REMOVES_TEST,
                   "only a removal needs approval");
            expect(&sim,
                   branch->kind != SIM_BREAKS_WITH || branch->other == (int)i || red_target ||
                       !(strstr(branch->conclusion, "fails alone") ||
                         strstr(branch->conclusion, "failed too")),
                   "half of a pair is not said to fail alone");
        }
    }
}

/* A flake that repeats, with the change and never without, cannot be told from guilt. */
static void
test_flakes_land_nothing_bad_and_are_seldom_blamed(void)
{
    guint branches = 0, false_blames = 0;

    for (guint32 seed = 1; seed <= times(2000) && !g_test_failed(); seed++) {
        Sim sim = random_queue(seed, TRUE);
        gboolean target_turned_flaky = FALSE;

        sim_run(&sim);
        expect_sound_end(&sim);
        for (guint i = 0; i < sim.count; i++)
            target_turned_flaky |=
                sim.branches[i].kind == SIM_BREAKS_AT_TIMES && sim.branches[i].fate == SIM_LANDED;
        branches += target_turned_flaky ? 0 : sim.count;
        false_blames += target_turned_flaky ? 0 : sim.false_blames;
    }
    g_test_message("%u of %u branches were blamed for a flake", false_blames, branches);
    g_assert_cmpuint(false_blames * 1000, <, branches);
}

static double
share_of_bors(SimFormat format, double risk, double build_breaks, guint tests)
{
    double cost = 0, bors = 0;

    for (guint32 seed = 1; seed <= times(40); seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        Sim sim = sim_new(format, SIM_MOST_BRANCHES);

        for (guint i = 0, bad = 0; i < sim.count; i++)
            if (g_rand_double(dice) < risk)
                sim.branches[i] = (SimBranch){ g_rand_double(dice) < build_breaks ? SIM_BREAKS_BUILD
                                                                                  : SIM_BREAKS_TEST,
                                               (int)(bad++ % tests) };
        sim_run(&sim);
        expect_sound_end(&sim);
        cost += sim.cost;
        bors += sim_bors_cost(&sim);
    }
    g_test_message("%s, %.0f%% bad, %.0f%% build breaks, %u tests: %.3f of the bors rule",
                   format == SIM_RERUN ? "reruns" : "exit codes", 100 * risk, 100 * build_breaks,
                   tests, cost / bors);
    return cost / bors;
}

static void
test_costs_less_than_the_bors_rule(void)
{
    static const double risks[] = { 0.05, 0.15 };

    for (gsize i = 0; i < G_N_ELEMENTS(risks); i++) {
        const double with_reruns = share_of_bors(SIM_RERUN, risks[i], 0, SIM_TESTS);
        const double with_breaks = share_of_bors(SIM_RERUN, risks[i], 0.25, SIM_TESTS);
        const double with_one_test = share_of_bors(SIM_RERUN, risks[i], 0, 1);
        const double with_exit_codes = share_of_bors(SIM_EXIT_CODES, risks[i], 0, SIM_TESTS);

        g_assert_cmpfloat(with_reruns, <=, 0.25);
        g_assert_cmpfloat(with_breaks, <=, 0.25);
        g_assert_cmpfloat(with_one_test, <=, 0.25);
        g_assert_cmpfloat(with_exit_codes, <=, 0.85);
    }
}

static double
cost_of_new_red_tests(SimFormat format, SimScript script, guint count, guint bad)
{
    double cost = 0;

    for (guint32 seed = 1; seed <= times(20); seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        Sim sim = sim_new(format, count);

        sim.script = script;
        for (guint i = 0, left = bad; i < count; i++) {
            if ((guint)g_rand_int_range(dice, 0, (int)(count - i)) < left) {
                sim.branches[i].kind = SIM_ADDS_RED_TEST;
                left--;
            }
        }
        sim_run(&sim);
        expect_sound_end(&sim);
        expect(&sim, sim.false_blames == 0, "nobody innocent is blamed");
        cost += sim.cost;
    }
    return cost / times(20);
}

static void
test_cost_of_a_rerun_that_fails_unknown_names(void)
{
    static const guint queues[][2] = { { 32, 5 }, { 64, 1 }, { 64, 3 }, { 64, 10 } };

    for (gsize i = 0; i < G_N_ELEMENTS(queues); i++) {
        const guint count = queues[i][0], bad = queues[i][1];
        const double with = cost_of_new_red_tests(SIM_RERUN, SIM_FAILS_UNKNOWN_NAMES, count, bad);
        const double without = cost_of_new_red_tests(SIM_EXIT_CODES, SIM_HONEST, count, bad);

        g_test_message(
            "%u of %u add a red test: %.1f suites, %.1f with exit codes, %.1f with an honest rerun",
            bad, count, with, without, cost_of_new_red_tests(SIM_RERUN, SIM_HONEST, count, bad));
        /* Finding the script out takes a rerun and a suite, which one culprit cannot win back. */
        g_assert_cmpfloat(with, <=, without + (bad == 1 ? 1.1 : 0));
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    g_test_add_func("/simulation/without-chance-every-verdict-is-right",
                    test_without_chance_every_verdict_is_right);
    g_test_add_func("/simulation/flakes-land-nothing-bad-and-are-seldom-blamed",
                    test_flakes_land_nothing_bad_and_are_seldom_blamed);
    g_test_add_func("/simulation/costs-less-than-the-bors-rule",
                    test_costs_less_than_the_bors_rule);
    g_test_add_func("/simulation/cost-of-a-rerun-that-fails-unknown-names",
                    test_cost_of_a_rerun_that_fails_unknown_names);
    return g_test_run();
}
