/*
 * Makes a plan. A pass looks at the target (health.c), then at the changes that go alone
 * (suspects.c), then at the rest as one batch (batch.c). A stage that reaches a conclusion changes
 * the ledger, and the pass starts again.
 */
#include "search/landing.h"
#include "search/suspects.h"

/*
 * Each new pass follows a conclusion, and there are only so many to draw: a few for each change,
 * and one for each test whose reruns prove unreliable. To pass the limit is a bug: the gate then
 * stops, and its successor starts with an empty ledger.
 */
#define MOST_PASSES(changes) (1000 + 10 * (changes))

static void
finding_free(gpointer data)
{
    Finding *finding = data;

    g_ptr_array_unref(finding->tasks);
    g_ptr_array_unref(finding->tests);
    g_free(finding->summary);
    g_free(finding->evidence.runs);
    g_free(finding->evidence.output);
    g_free(finding);
}

void
plan_free(Plan *plan)
{
    if (plan == NULL)
        return;
    g_ptr_array_unref(plan->findings);
    g_ptr_array_unref(plan->start);
    g_ptr_array_unref(plan->land);
    g_ptr_array_unref(plan->blocked);
    g_free(plan);
}

static gboolean
has_parents_in(const Change *change, const GPtrArray *changes)
{
    guint found = 0;

    if (change->parents->len > 0)
        FOR_EACH (Change, other, changes)
            found += names_have(change->parents, other->id);
    return found == change->parents->len;
}

/* The queue, less the suspects and whatever is stacked on one. */
static Tree
gather(Planner *planner)
{
    GPtrArray *batch = planner_view(planner);

    FOR_EACH (Change, change, planner->search->queue)
        if (!suspects_include(change) && has_parents_in(change, batch))
            g_ptr_array_add(batch, change);
    return tree_of(batch);
}

static void
block_all(Planner *planner)
{
    g_ptr_array_set_size(planner->plan->blocked, 0);
    g_ptr_array_extend(planner->plan->blocked, planner->search->queue, NULL, NULL);
}

/* Each change gets its chance to turn the target green, and then all of them together. */
static void
plan_for_red_target(Planner *planner)
{
    const Tree queue = tree_of(planner->search->queue), all = gather(planner);
    g_autoptr(Symptom) symptom = NULL;

    for (guint i = 0; i < queue.len && !planner->again; i++)
        if (queue.changes[i]->parents->len == 0)
            suspects_try_alone(planner, (Tree){ queue.changes + i, 1 });
    if (planner->again || planner->waits)
        return;
    if (all.len > 1 && landing_status(planner->search, all, &symptom) != TREE_RED)
        landing_pursue(planner, all, RUN_REPAIR);
    if (!planner->waits)
        block_all(planner);
}

static void
block_what_is_stacked_on_blocked(Planner *planner)
{
    GPtrArray *blocked = planner->plan->blocked;

    FOR_EACH (Change, change, planner->search->queue) {
        for (guint i = 0; i < blocked->len; i++) {
            if (names_have(change->parents, ((Change *)blocked->pdata[i])->id)) {
                g_ptr_array_add(blocked, change);
                break;
            }
        }
    }
}

static void
make_pass(Planner *planner)
{
    health_plan(planner);
    if (planner->waits)
        return;
    if (planner->search->health != REPO_STATE__HEALTH__GREEN) {
        plan_for_red_target(planner);
        return;
    }

    const Tree batch = gather(planner);

    suspects_plan(planner, batch);
    if (!planner->again && batch.len > 0)
        batch_plan(planner, batch);
    if (!planner->again)
        block_what_is_stacked_on_blocked(planner);
}

static void
clear_wanted(gpointer run)
{
    g_clear_pointer(&((SearchRun *)run)->only, g_ptr_array_unref);
}

typedef void (*Pass)(Planner *planner);

/* Returns FALSE if the pass changed the ledger and must be made again. */
static gboolean
try_pass(Search *search, guint slots, Plan *plan, Pass pass)
{
    g_autoptr(GArray) wanted = g_array_new(FALSE, FALSE, sizeof(SearchRun));
    g_autoptr(GPtrArray) views = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    Planner planner = { search, slots, plan, wanted, views };

    g_array_set_clear_func(wanted, clear_wanted);
    g_ptr_array_set_size(plan->land, 0);
    g_ptr_array_set_size(plan->blocked, 0);
    pass(&planner);
    if (planner.again)
        return FALSE;
    if (planner.waits) /* A run that is under way may yet unblock them. */
        g_ptr_array_set_size(plan->blocked, 0);
    for (guint i = 0; i < wanted->len && plan->land->len == 0; i++)
        if (search_count_awaited(search) < slots)
            g_ptr_array_add(plan->start, ledger_add(search, &g_array_index(wanted, SearchRun, i)));
    return TRUE;
}

static Plan *
make_plan(Search *search, guint slots, Pass pass)
{
    Plan *plan = g_new0(Plan, 1);

    plan->findings = g_ptr_array_new_with_free_func(finding_free);
    plan->start = g_ptr_array_new();
    plan->land = g_ptr_array_new();
    plan->blocked = g_ptr_array_new();
    for (guint left = MOST_PASSES(search->queue->len); !try_pass(search, slots, plan, pass); left--)
        g_assert(left > 0);
    plan->health = search->health;
    return plan;
}

Plan *
search_plan(Search *search, guint slots)
{
    return make_plan(search, slots, make_pass);
}

Plan *
search_plan_target(Search *search, guint slots)
{
    return make_plan(search, slots, health_plan);
}
