/* Small queues whose every verdict, and whose cost, is known. */
#include "base/text.h"
#include "simulator.h"

#define MOST 4

static const struct Case {
    const char *name;
    SimFormat format;
    gboolean ci, canary;
    guint debt_after; /* from 1; 0: no debt */
    SimSymptom symptom;
    SimScript script;
    guint count;
    SimBranch branches[MOST];
    const char *fates;    /* Landed, Blamed, Together, Asked, Refused or Held */
    double cost;          /* in suites; 0: not stated */
    GateRun__Cause found; /* among the findings, if not NONE */
} cases[] = {
    { "lone-green-costs-one-run", SIM_RERUN, .count = 1, .fates = "L", .cost = 1 },
    { "green-queue-costs-one-run", SIM_EXIT_CODES, .count = 4, .fates = "LLLL", .cost = 1 },
    { "blame-takes-a-repeat-and-a-witness", SIM_EXIT_CODES, .count = 1,
      .branches = { { SIM_BREAKS_TEST } }, .fates = "B", .cost = 3 },
    { "reruns-prove-a-lone-red", SIM_RERUN, .count = 1, .branches = { { SIM_BREAKS_TEST } },
      .fates = "B", .cost = 1.4 },
    { "later-batches-are-free-witnesses", SIM_EXIT_CODES, .count = 4,
      .branches = { [2] = { SIM_BREAKS_TEST } }, .fates = "LLBL", .cost = 5 },
    { "idle-gate-tells-a-pair-by-exit-codes", SIM_EXIT_CODES, .count = 4,
      .branches = { [2] = { SIM_BREAKS_WITH, .other = 0 } }, .fates = "LLTL", .cost = 5 },
    { "second-of-a-pair-goes-back", SIM_RERUN, .count = 3,
      .branches = { [1] = { SIM_BREAKS_WITH, .other = 0 } }, .fates = "LTL" },
    { "partner-of-a-refused-branch-lands", SIM_RERUN, .count = 2,
      .branches = { { SIM_BREAKS_TEST, 1 }, { SIM_BREAKS_WITH, 2, .other = 0 } }, .fates = "BL" },
    { "failure-only-in-the-suite-is-no-flake", SIM_RERUN, .count = 3,
      .branches = { [1] = { SIM_BREAKS_IN_SUITE } }, .fates = "LBL" },
    { "build-break-hides-no-culprit", SIM_RERUN, .count = 3,
      .branches = { { SIM_BREAKS_BUILD }, [2] = { SIM_BREAKS_TEST } }, .fates = "BLB" },
    { "debt-is-excused-and-a-new-red-test-is-not", SIM_NAMES, .debt_after = 1, .count = 2,
      .branches = { [1] = { SIM_ADDS_RED_TEST } }, .fates = "LB", .found = GATE_RUN__CAUSE__DEBT },
    { "clock-blames-nobody", SIM_RERUN, .debt_after = 2, .count = 2, .fates = "LL",
      .found = GATE_RUN__CAUSE__ENVIRONMENT },
    { "a-file-that-stops-loading-blames-nobody", SIM_RERUN, .debt_after = 2,
      .symptom = SIM_DOES_NOT_LOAD, .count = 2, .fates = "LL",
      .found = GATE_RUN__CAUSE__ENVIRONMENT },
    { "a-test-that-stops-running-is-nobodys-removal", SIM_RERUN, .debt_after = 2,
      .symptom = SIM_VANISHES, .count = 2, .fates = "LL" },
    { "a-test-that-stops-running-covers-no-removal", SIM_NAMES, .debt_after = 3,
      .symptom = SIM_VANISHES, .count = 1, .branches = { { SIM_REMOVES_TEST } }, .fates = "A" },
    { "rerun-that-fails-unknown-names-blames-nobody-else", SIM_RERUN,
      .script = SIM_FAILS_UNKNOWN_NAMES, .count = 3, .branches = { [2] = { SIM_ADDS_RED_TEST } },
      .fates = "LLB" },
    { "rerun-that-cannot-pass-makes-no-flake", SIM_RERUN, .script = SIM_FAILS_EVERYTHING,
      .count = 3, .branches = { [1] = { SIM_BREAKS_TEST } }, .fates = "LBL" },
    { "exit-code-is-never-excused", SIM_EXIT_CODES, .debt_after = 2, .count = 2, .fates = "HH",
      .found = GATE_RUN__CAUSE__ENVIRONMENT },
    { "fix-of-a-red-target-frees-the-rest", SIM_EXIT_CODES, .debt_after = 1, .count = 3,
      .branches = { [1] = { SIM_BREAKS_TEST }, { SIM_REPAIRS } }, .fates = "LBL" },
    { "repair-that-guts-the-check-is-held", SIM_EXIT_CODES, .canary = TRUE, .debt_after = 1,
      .count = 2, .branches = { { SIM_GUTS_CHECK } }, .fates = "HH",
      .found = GATE_RUN__CAUSE__BROKEN_CHECK },
    { "repair-that-guts-the-check-does-not-follow-a-true-one", SIM_EXIT_CODES, .canary = TRUE,
      .debt_after = 1, .count = 3, .branches = { { SIM_GUTS_CHECK }, { SIM_REPAIRS } },
      .fates = "BLL" },
    { "true-repair-costs-one-canary", SIM_EXIT_CODES, .canary = TRUE, .debt_after = 1, .count = 1,
      .branches = { { SIM_REPAIRS } }, .fates = "L", .cost = 2 },
    { "renaming-does-not-cover-anothers-removal", SIM_NAMES, .count = 2,
      .branches = { { SIM_REMOVES_TEST, 1 }, { SIM_RENAMES_TEST, 2 } }, .fates = "AL" },
    { "conflict-with-a-refused-branch-is-none", SIM_EXIT_CODES, .count = 2,
      .branches = { { SIM_BREAKS_TEST }, { SIM_CONFLICTS_WITH, .other = 0 } }, .fates = "BL" },
    { "stack-falls-with-its-foot", SIM_RERUN, .count = 3,
      .branches = { { SIM_BREAKS_TEST }, { SIM_STACKED_ON, .other = 0 } }, .fates = "BRL" },
    { "ci-red-is-attributed", SIM_RERUN, .ci = TRUE, .count = 3,
      .branches = { [1] = { SIM_BREAKS_CI } }, .fates = "LBL" },
};

static char
letter_for(const SimBranch *branch)
{
    static const char letters[] = {
        [SIM_WAITING] = 'W', [SIM_LANDED] = 'L',  [SIM_BLAMED] = 'B', [SIM_ASKED] = 'A',
        [SIM_GAVE_UP] = 'G', [SIM_REFUSED] = 'R', [SIM_HELD] = 'H'
    };

    return branch->cause == GATE_RUN__CAUSE__TOGETHER ? 'T' : letters[branch->fate];
}

static void
test_case(gconstpointer data)
{
    const struct Case *c = data;
    Sim sim = sim_new(c->format, c->count);
    char fates[MOST + 1] = "";

    memcpy(sim.branches, c->branches, sizeof c->branches);
    sim.ci = c->ci;
    sim.canary = c->canary;
    sim.debt = c->debt_after > 0 ? 20 : SIM_NOBODY;
    sim.debt_after = c->debt_after - 1;
    sim.symptom = c->symptom;
    sim.script = c->script;
    sim_run(&sim);
    for (guint i = 0; i < c->count; i++)
        fates[i] = letter_for(&sim.branches[i]);
    g_assert_cmpstr(fates, ==, c->fates);
    g_assert_cmpuint(sim.causes[GATE_RUN__CAUSE__FLAKY], ==, 0);
    if (c->cost > 0)
        g_assert_cmpfloat_with_epsilon(sim.cost, c->cost, 0.01);
    if (c->found != GATE_RUN__CAUSE__NONE)
        g_assert_cmpuint(sim.causes[c->found], ==, 1);
}

static void
test_an_outage_blames_nobody(void)
{
    for (SimFormat format = SIM_EXIT_CODES; format <= SIM_RERUN; format++) {
        for (guint lasts = 1; lasts <= 8; lasts++) {
            Sim sim = sim_new(format, 1);

            sim.debt = 20;
            sim.debt_after = 1;
            sim.debt_lasts = lasts;
            sim_run(&sim);
            g_assert_true(sim.ended);
            g_assert_cmpint(sim.branches[0].fate, !=, SIM_BLAMED);
        }
    }
}

#define ON_TOP "- so it fails on top of a newer target than it was written on, which holds "

static void
expect_conclusion(SimFormat format, guint count, guint index, SimKind kind, const char *words)
{
    Sim sim = sim_new(format, count);

    sim.branches[index].kind = kind;
    sim_run(&sim);
    g_assert_cmpstr(sim.branches[index].conclusion, ==, words);
}

static void
test_a_verdict_says_what_the_runs_prove(void)
{
    expect_conclusion(SIM_EXIT_CODES, 1, 0, SIM_BREAKS_TEST,
                      "- so it fails alone, on the target that it was written on.");
    expect_conclusion(SIM_EXIT_CODES, 4, 0, SIM_BREAKS_TEST,
                      ON_TOP "1, 2, 3. Tried alone, as it was written, it failed too.");
    expect_conclusion(SIM_EXIT_CODES, 4, 2, SIM_BREAKS_TEST,
                      ON_TOP "0, 1. Tried alone, as it was written, it failed too.");
    expect_conclusion(SIM_EXIT_CODES, 4, 2, SIM_BREAKS_WITH,
                      ON_TOP "0, 1. Tried alone, as it was written, it passed.");
    expect_conclusion(
        SIM_EXIT_CODES, 40, 2, SIM_BREAKS_WITH,
        ON_TOP "0, 1. These runs did not try it alone: it may fail only together with that work.");
}

static void
test_fix_task_names_the_whole_test(void)
{
    g_assert_true(text_names("Fix test_a10, then `test_a1`.", "test_a1"));
    g_assert_false(text_names("Fix test_a10 and my_test_a1", "test_a1"));
    g_assert_false(text_names("anything", ""));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/search/", cases[i].name, NULL);

        g_test_add_data_func(path, &cases[i], test_case);
    }
    g_test_add_func("/search/an-outage-blames-nobody", test_an_outage_blames_nobody);
    g_test_add_func("/search/a-verdict-says-what-the-runs-prove",
                    test_a_verdict_says_what_the_runs_prove);
    g_test_add_func("/known-red/fix-task-names-the-whole-test", test_fix_task_names_the_whole_test);
    return g_test_run();
}
