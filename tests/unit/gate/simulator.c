#include "simulator.h"

#include "base/list.h"
#include "base/pb.h"
#include "check/result.h"

#define MOST_STEPS_EACH 60
#define RUNS_TRACED 60
#define FLAKY_TEST (SIM_TESTS - 1)
#define BIT(n) (G_GUINT64_CONSTANT(1) << (n))

enum { TESTS, LINT, CI };

/* A set of branches. */
typedef guint64 Set;

typedef struct {
    guint id, check;
    Set tree;
    GPtrArray *only;
    gboolean sabotage;
} Pending;

typedef struct {
    Sim *sim;
    GRand *dice;
    Search *search;
    guint checks[3]; /* by the search's index */
    GArray *pending;
    Set landed, arrived;
    gboolean opened;
} World;

Sim
sim_new(SimFormat format, guint count)
{
    return (Sim){ .format = format, .slots = 1, .debt = SIM_NOBODY, .count = count };
}

static gboolean
has_kind(const Sim *sim, Set tree, SimKind kind, int test)
{
    for (guint i = 0; i < sim->count; i++) {
        const SimBranch *branch = &sim->branches[i];

        if (tree & BIT(i) && branch->kind == kind && (test < 0 || branch->test == test) &&
            (kind != SIM_BREAKS_WITH || tree & BIT(branch->other)))
            return TRUE;
    }
    return FALSE;
}

static gboolean
has_debt(const Sim *sim, Set tree)
{
    return sim->debt != SIM_NOBODY && sim->runs >= sim->debt_after &&
           (sim->debt_lasts == 0 || sim->runs < sim->debt_after + sim->debt_lasts) &&
           !has_kind(sim, tree, SIM_REPAIRS, -1);
}

static gboolean
is_gone(const Sim *sim, Set tree, int test)
{
    return has_kind(sim, tree, SIM_REMOVES_TEST, test) ||
           has_kind(sim, tree, SIM_RENAMES_TEST, test);
}

static gboolean
always_fails(const Sim *sim, Set tree, int test, gboolean in_suite)
{
    return has_kind(sim, tree, SIM_BREAKS_TEST, test) ||
           has_kind(sim, tree, SIM_BREAKS_WITH, test) ||
           (in_suite && has_kind(sim, tree, SIM_BREAKS_IN_SUITE, test)) ||
           (test == sim->debt && has_debt(sim, tree));
}

/* A test that the target is seen to fail, if only now and then, is rightly excused. */
static gboolean
can_fail(const Sim *sim, Set tree, int test)
{
    return always_fails(sim, tree, test, TRUE) || has_kind(sim, tree, SIM_BREAKS_AT_TIMES, test);
}

/* Whether `tree` has a lasting fault that `base` has not. */
static gboolean
is_worse(const Sim *sim, Set tree, Set base)
{
    const Set added = tree & ~base;

    for (int test = 0; test < SIM_TESTS; test++)
        if (!is_gone(sim, tree, test) && always_fails(sim, tree, test, TRUE) &&
            (sim->format == SIM_EXIT_CODES ? test != sim->debt : !can_fail(sim, base, test)))
            return TRUE;
    return has_kind(sim, added, SIM_BREAKS_BUILD, -1) || has_kind(sim, added, SIM_GUTS_CHECK, -1) ||
           has_kind(sim, added, SIM_ADDS_RED_TEST, -1) ||
           (sim->lint && has_kind(sim, added, SIM_BREAKS_LINT, -1)) ||
           (sim->ci && has_kind(sim, added, SIM_BREAKS_CI, -1));
}

static void
add_case(CheckResult *result, const GPtrArray *only, char *name, gboolean failed)
{
    if (only != NULL &&
        !g_ptr_array_find_with_equal_func((GPtrArray *)only, name, g_str_equal, NULL)) {
        g_free(name);
        return;
    }

    TestCase *test = pb_new(test_case);

    test->name = name;
    test->failed = failed;
    test->passed = !failed;
    result->status |= failed;
    pb_append(result, cases, test);
}

static int
by_name(const void *a, const void *b)
{
    return strcmp((*(TestCase *const *)a)->name, (*(TestCase *const *)b)->name);
}

static void
misreport(SimScript script, const GPtrArray *only, CheckResult *result)
{
    FOR_EACH (char, name, only) {
        if (check_find(result, name) == NULL) {
            add_case(result, only, g_strdup(name), TRUE);
            qsort(result->cases, result->n_cases, sizeof *result->cases, by_name);
        }
    }
    for (gsize i = 0; i < result->n_cases && script == SIM_FAILS_EVERYTHING; i++) {
        result->cases[i]->failed = result->status = 1;
        result->cases[i]->passed = 0;
    }
}

/* In the order of their names. */
static void
add_cases(World *world, const Pending *run, CheckResult *result)
{
    const Sim *sim = world->sim;
    const gboolean debt_hides_test = sim->symptom != SIM_FAILS && has_debt(sim, run->tree);

    if (debt_hides_test && sim->symptom == SIM_DOES_NOT_LOAD)
        add_case(result, run->only, g_strdup("file"), TRUE);
    for (guint i = 0; i < sim->count; i++) {
        SimKind kind = sim->branches[i].kind;

        if (run->tree & BIT(i) && (kind == SIM_ADDS_RED_TEST || kind == SIM_RENAMES_TEST))
            add_case(result, run->only, g_strdup_printf("new%02u", i), kind == SIM_ADDS_RED_TEST);
    }
    for (int test = 0; test < SIM_TESTS; test++) {
        double chance = has_kind(sim, run->tree, SIM_BREAKS_AT_TIMES, test) ? 0.5
                        : test == FLAKY_TEST                                ? sim->flakes
                                                                            : 0;

        if (!is_gone(sim, run->tree, test) && !(debt_hides_test && test == sim->debt))
            add_case(result, run->only, g_strdup_printf("test%02d", test),
                     always_fails(sim, run->tree, test, run->only == NULL) ||
                         g_rand_double(world->dice) < chance);
    }
    if (run->only != NULL && sim->script != SIM_HONEST)
        misreport(sim->script, run->only, result);
}

static CheckResult *
run_check(World *world, const Pending *run)
{
    const Sim *sim = world->sim;
    const gboolean named = run->check == TESTS && sim->format != SIM_EXIT_CODES;
    CheckResult *result = pb_new(check_result);

    if (run->check != TESTS)
        result->status =
            has_kind(sim, run->tree, run->check == LINT ? SIM_BREAKS_LINT : SIM_BREAKS_CI, -1);
    else if (has_kind(sim, run->tree, SIM_GUTS_CHECK, -1))
        result->status = 0;
    else if (run->sabotage || has_kind(sim, run->tree, SIM_BREAKS_BUILD, -1))
        result->status = 2;
    else
        add_cases(world, run, result);
    if (named && result->n_cases == 0)
        result->broken = CHECK_RESULT__BROKEN__NO_TESTS;
    while (!named && result->n_cases > 0)
        pb_free(result->cases[--result->n_cases]);
    result->partial = run->only != NULL;
    result->green = result->status == 0 && !result->broken;
    result->complete = named && !result->partial && !result->broken;
    result->took_ms = run->check == LINT ? 10 : result->partial ? 100 : 1000;
    return result;
}

static guint
index_of(const char *id)
{
    return (guint)g_ascii_strtoull(id, NULL, 10);
}

static void
settle(World *world, guint index, SimFate fate)
{
    g_autofree char *id = g_strdup_printf("%u", index);

    world->sim->branches[index].fate = fate;
    search_withdraw(world->search, id);
}

/* What git would make of it: FALSE, with the search told why, if some branch does not merge. */
static gboolean
merge(World *world, const GPtrArray *ids, Set *out_tree)
{
    *out_tree = world->landed;
    FOR_EACH (char, id, ids) {
        const guint index = index_of(id);
        const SimBranch *branch = &world->sim->branches[index];
        g_autofree char *other = g_strdup_printf("%d", branch->other);

        if (branch->kind == SIM_STACKED_ON && !(*out_tree & BIT(branch->other))) {
            if (!search_stack(world->search, id, other))
                settle(world, index, SIM_REFUSED);
            return FALSE;
        }
        if (branch->kind == SIM_CONFLICTS_WITH && *out_tree & BIT(branch->other)) {
            if (world->landed & BIT(branch->other))
                settle(world, index, SIM_REFUSED);
            else
                search_postpone(world->search, id);
            return FALSE;
        }
        *out_tree |= BIT(index);
    }
    return TRUE;
}

static void
start(World *world, const GPtrArray *runs)
{
    g_autoptr(GPtrArray) trees = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    const guint first = world->pending->len;

    FOR_EACH (SearchRun, run, runs) { /* Merging can change the search, which ends the loan. */
        Pending pending = { run->id, world->checks[run->check], 0,
                            run->only != NULL ? g_ptr_array_ref(run->only) : NULL,
                            run->kind == RUN_CANARY };

        if (run->kind == RUN_AS_WRITTEN)
            pending.tree = BIT(index_of(run->tree.changes[0]->id));
        g_array_append_val(world->pending, pending);
        g_ptr_array_add(trees, tree_ids(run->tree));
    }
    for (guint i = 0; i < trees->len; i++) {
        Pending *pending = &g_array_index(world->pending, Pending, first + i);

        if (pending->tree == 0 && search_awaits(world->search, pending->id) &&
            !merge(world, trees->pdata[i], &pending->tree))
            search_abandon(world->search, pending->id);
    }
}

static void
finish_a_run(World *world)
{
    Sim *sim = world->sim;
    const guint at = g_rand_int_range(world->dice, 0, (int)world->pending->len);
    const Pending *run = &g_array_index(world->pending, Pending, at);

    if (g_rand_double(world->dice) < sim->faults)
        search_abandon(world->search, run->id);
    if (search_awaits(world->search, run->id)) {
        pb_autofree CheckResult *result = run_check(world, run);

        search_record(world->search, run->id, result, "");
        if (sim->trace && sim->runs < RUNS_TRACED)
            g_test_message("check %u on %#" G_GINT64_MODIFIER "x over %#" G_GINT64_MODIFIER
                           "x%s: %s",
                           run->check, run->tree, world->landed, run->only ? " (rerun)" : "",
                           result->green ? "green" : "red");
        sim->runs++;
        sim->cost += world->opened ? (double)result->took_ms / 1000 : 0;
        if (g_rand_double(world->dice) < sim->moves)
            search_target_moved(world->search);
    }
    g_array_remove_index(world->pending, at);
}

static gboolean
loses_tests(const Sim *sim, Set tree, Set base)
{
    for (int test = 0; test < SIM_TESTS && sim->format != SIM_EXIT_CODES; test++)
        if (has_kind(sim, tree, SIM_REMOVES_TEST, test) && !is_gone(sim, base, test) &&
            !has_kind(sim, tree, SIM_RENAMES_TEST, test))
            return TRUE;
    return FALSE;
}

static void
land(World *world, const GPtrArray *changes)
{
    Sim *sim = world->sim;
    g_autoptr(GPtrArray) ids = tree_ids((Tree){ (Change **)changes->pdata, changes->len });
    Pending run = { .check = CI };

    if (!merge(world, ids, &run.tree))
        return;
    if (ids->len == 1 && sim->branches[index_of(ids->pdata[0])].fate == SIM_ASKED) {
        settle(world, index_of(ids->pdata[0]), SIM_ASKED); /* As its proof would. */
        return;
    }

    pb_autofree CheckResult *ci = sim->ci ? run_check(world, &run) : NULL;

    if (ci != NULL && !ci->green) {
        search_failed_in_ci(world->search, ids, ci, "");
        return;
    }
    sim->bad_landings +=
        is_worse(sim, run.tree, world->landed) || loses_tests(sim, run.tree, world->landed);
    world->landed = run.tree;
    FOR_EACH (char, id, ids)
        sim->branches[index_of(id)].fate = SIM_LANDED;
    search_landed(world->search, ids);
}

static void
hear(World *world, const Finding *finding)
{
    Sim *sim = world->sim;

    sim->causes[finding->cause]++;
    if (finding->kind == FINDING_NOTE)
        return;

    const guint index = index_of(finding->tasks->pdata[0]);
    SimBranch *branch = &sim->branches[index];

    branch->cause = finding->cause;
    branch->fate = finding->kind == FINDING_BLAMED        ? SIM_BLAMED
                   : finding->kind == FINDING_LOSES_TESTS ? SIM_ASKED
                                                          : SIM_GAVE_UP;
    if (branch->fate == SIM_BLAMED && branch->kind != SIM_BREAKS_AT_TIMES)
        sim->false_blames += !is_worse(sim, world->landed | BIT(index), world->landed);

    g_autofree char *runs = g_strchomp(g_strdup(finding->evidence.runs));
    const char *last = strrchr(runs, '\n');

    g_strlcpy(branch->conclusion, last != NULL ? last + 1 : runs, sizeof branch->conclusion);
}

/* Returns whether any arrived. */
static gboolean
admit(World *world, gboolean idle)
{
    const Set before = world->arrived;

    for (guint i = 0; i < world->sim->count && world->opened; i++) {
        if (world->arrived & BIT(i))
            continue;
        if (world->sim->branches[i].arrives_after > world->sim->runs &&
            (!idle || world->arrived != before))
            break;

        g_autofree char *id = g_strdup_printf("%u", i);
        Change *change = search_enqueue(world->search, id);

        change->outdated = world->landed != 0;
        change->written_after = 0;
        change->base_was_green = world->sim->debt == SIM_NOBODY;
        world->arrived |= BIT(i);
    }
    return world->arrived != before;
}

/* Returns FALSE once nothing more will happen. */
static gboolean
step(World *world)
{
    admit(world, FALSE);

    g_autoptr(Plan) plan = search_plan(world->search, world->sim->slots);
    const gboolean opens = plan->target_checked && !world->opened;

    world->opened |= opens;
    FOR_EACH (Finding, finding, plan->findings)
        hear(world, finding);
    start(world, plan->start);
    if (plan->land->len > 0) {
        land(world, plan->land);
    } else if (world->pending->len > 0) {
        finish_a_run(world);
    } else if (!opens && !admit(world, TRUE)) {
        FOR_EACH (Change, change, plan->blocked)
            world->sim->branches[index_of(change->id)].fate = SIM_HELD;
        return FALSE;
    }
    return TRUE;
}

static void
clear_pending(gpointer pending)
{
    g_clear_pointer(&((Pending *)pending)->only, g_ptr_array_unref);
}

void
sim_run(Sim *sim)
{
    const SearchCheck all[] = {
        [TESTS] = { "tests", sim->format != SIM_EXIT_CODES, sim->format == SIM_RERUN,
                    .has_canary = sim->canary },
        [LINT] = { "lint" },
        [CI] = { "CI", .remote = TRUE },
    };
    const gboolean used[] = { [TESTS] = TRUE, [LINT] = sim->lint, [CI] = sim->ci };
    g_autoptr(GRand) dice = g_rand_new_with_seed(sim->seed);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(Pending));
    World world = { sim, dice, .pending = pending };
    SearchCheck checks[G_N_ELEMENTS(all)];
    guint count = 0;

    g_array_set_clear_func(pending, clear_pending);
    for (guint i = 0; i < G_N_ELEMENTS(all); i++) {
        checks[count] = all[i];
        world.checks[count] = i;
        count += used[i];
    }
    world.search = search_new(checks, count);
    search_check_target(world.search);
    for (guint i = 0; i < MOST_STEPS_EACH * (sim->count + 2) && !sim->ended; i++)
        sim->ended = !step(&world);
    search_free(world.search);
}

static guint
bors(const Sim *sim, guint from, guint to, Set *landed)
{
    Set tree = *landed;

    for (guint i = from; i < to; i++)
        tree |= BIT(i);
    if (!is_worse(sim, tree, *landed))
        *landed = tree;
    if (*landed == tree || to - from == 1)
        return 1;

    const guint older_half = bors(sim, from, (from + to) / 2, landed);

    return 1 + older_half + bors(sim, (from + to) / 2, to, landed);
}

guint
sim_bors_cost(const Sim *sim)
{
    return bors(sim, 0, sim->count, &(Set){ 0 });
}
