/*
 * Takes runs off the queue while there are free lanes: board turns first, then reviews, triage, and
 * last research and work in the order in which they were queued.
 *
 * A run's lane, lease and budget are claimed in one transaction, so two runners cannot take the
 * same run or overspend together. That transaction may be retried, so jobs start only after it
 * commits.
 */
#include "runner.h"

#include "base/list.h"
#include "base/site.h"
#include "base/text.h"
#include "store/runs.h"
#include "store/tasks.h"

/* Usually the first few runs fill the lanes; when none of them can start, read on in strides. */
#define FIRST_PAGE 8
#define LATER_PAGE 256
#define SETBACKS_BEFORE_TURNS 2

typedef struct {
    AgentRunner *runner;
    Txn *txn;
    ScheduleFacts facts;
    GPtrArray *capacities;
    GPtrArray *orders; /* of what was claimed */
    gboolean wants_other_spend;
    gboolean deferred; /* a run that had a lane, but could not start yet */
} ClaimPass;

typedef struct {
    Run__Role role;
    const GPtrArray *page;
    guint offset, next;
} QueueCursor;

static Run *
cursor_peek(QueueCursor *cursor, Txn *txn)
{
    const guint asked = cursor->offset == 0 ? FIRST_PAGE : LATER_PAGE;

    if (cursor->page == NULL) {
        cursor->page = runs_queued(txn, cursor->role, 0, FIRST_PAGE);
    } else if (cursor->next == asked) {
        cursor->offset += asked;
        cursor->next = 0;
        cursor->page = runs_queued(txn, cursor->role, cursor->offset, LATER_PAGE);
    }
    return cursor->next < cursor->page->len ? cursor->page->pdata[cursor->next] : NULL;
}

static void
update_capacities(ClaimPass *pass)
{
    g_clear_pointer(&pass->capacities, g_ptr_array_unref);
    pass->capacities = schedule_capacities(&pass->facts);
}

static gboolean
has_a_free_lane(const ClaimPass *pass, GHashTable *except)
{
    FOR_EACH (Capacity, capacity, pass->capacities)
        if (capacity->free_lanes > 0 &&
            (except == NULL ||
             !g_hash_table_contains(except, g_intern_string(capacity->agent->name))))
            return TRUE;
    return FALSE;
}

/*
 * A `command` agent may be a script in the repository, so even a run without a task gets a working
 * copy.
 */
static void
attach_first_repo(const ClaimPass *pass, LaneOrder *order)
{
    const RepoState *repo_state =
        txn_get(pass->txn, repo_state, pass->facts.config->repos[0]->name);

    if (repo_state != NULL && !text_is_empty(repo_state->tip)) {
        order->repo_state = pb_copy(repo_state);
        pb_set(&order->start, repo_state->tip);
    }
}

static void
enter_in_roster(Txn *txn, const Run *run)
{
    Roster *roster = txn_put(txn, STORE_CURRENT, roster_get(txn));
    Roster__Claim *claim = pb_new(roster__claim);

    claim->lease = pb_copy(run->lease);
    pb_set(&claim->run, run->id);
    pb_set(&claim->task, run->task);
    pb_set(&claim->agent, run->agent);
    claim->role = run->role;
    claim->started_at = run->started_at;
    claim->reserved_usd = run->reserved_usd;
    pb_append(roster, claims, claim);
}

static void
claim(ClaimPass *pass, Run *run, const Capacity *capacity)
{
    const char *agent = capacity->agent->name;
    pb_autofree LaneOrder *order = pb_new(lane_order);

    if (text_is_empty(run->task))
        txn_emit(pass->txn, EVENT_RUN_START, run->id, "%s by %s",
                 pb_enum_name(run__role, run->role), agent);
    else if (!order_start_task(pass->txn, pass->facts.config, run, agent, order))
        return;
    if (order->task == NULL && capacity->agent->command != NULL)
        attach_first_repo(pass, order);
    runs_claim(pass->txn, run, agent);
    run->reserved_usd = capacity->reserve_usd;
    if (order->task != NULL) { /* The roles may have changed since it was queued. */
        const TaskRules rules = task_rules(pass->facts.config);

        run->role = task_role(order->task, &rules);
    }
    enter_in_roster(pass->txn, run);
    order->run = pb_copy(run);
    order->config = pb_copy(pass->facts.config);
    order->subscription = capacity->subscription;
    g_ptr_array_add(pass->orders, g_steal_pointer(&order));
    update_capacities(pass);
}

/*
 * Agents start only after the gate has checked the target tonight. Except for reviews, they also
 * wait while the known tip of the target is stale. None starts while the checkout is moved or gone.
 */
static gboolean
gate_has_opened(const ClaimPass *pass, const Run *run)
{
    const RepoState *repo_state = txn_get(pass->txn, repo_state, run->repo);

    return repo_state != NULL && g_str_equal(repo_state->night, pass->facts.night->id) &&
           (!repo_state->stale || run->role == RUN__ROLE__REVIEW) && site_check_present(NULL);
}

static gboolean
waits_for_repair(const ClaimPass *pass, const Run *run)
{
    const RepoState *repo_state = txn_get(pass->txn, repo_state, run->repo);
    const Task *task = repo_state->health == REPO_STATE__HEALTH__BROKEN
                           ? txn_get(pass->txn, task, run->task)
                           : NULL;

    return task != NULL && task->wait == WAIT__BROKEN_CHECK;
}

static gboolean
keeps_conflicting(const Task *task, const char *repo)
{
    return task != NULL && task->failure != NULL &&
           task->failure->cause == FAILURE__CAUSE__CONFLICT &&
           task->repeats >= SETBACKS_BEFORE_TURNS && g_str_equal(task->brief->repo, repo);
}

/*
 * Tasks that keep conflicting run one at a time. If they ran together, each landing would make all
 * the others conflict again.
 */
static gboolean
waits_its_turn(const ClaimPass *pass, const Run *run)
{
    if (run->role != RUN__ROLE__WORK ||
        !keeps_conflicting(txn_get(pass->txn, task, run->task), run->repo))
        return FALSE;
    FOR_EACH (LaneOrder, order, pass->orders)
        if (keeps_conflicting(order->task, run->repo))
            return TRUE;

    g_autoptr(GPtrArray) tasks = tasks_in_any(pass->txn, STATES_IN_A_LANE | STATE(GATING));

    FOR_EACH (Task, task, tasks)
        if (keeps_conflicting(task, run->repo) && !wait_needs_person(task->wait))
            return TRUE;
    return FALSE;
}

static void
escalate_unknown_repo(const ClaimPass *pass, const Run *run)
{
    g_autofree char *reason = g_strdup_printf("the config has no repository '%s'", run->repo);
    Input input = INPUT__INIT;

    input.kind = INPUT__KIND__ASK;
    input.wait = WAIT__ESCALATED;
    input.reason = reason;
    tasks_apply(pass->txn, pass->facts.config, run->task, &input, NULL);
}

static void
consider(ClaimPass *pass, Run *run)
{
    const Capacity *capacity =
        schedule_pick(pass->facts.config, pass->capacities,
                      &(Demand){ run->role, run->wanted_agent, run->attempt });
    const gboolean has_task = !text_is_empty(run->task);

    pass->runner->has_held_tasks |= capacity == NULL;
    if (has_task && config_repo(pass->facts.config, run->repo) == NULL) {
        escalate_unknown_repo(pass, run);
    } else if (!has_task && (capacity == NULL || wait_needs_person(capacity->wait))) {
        /* A run without a task fails at once rather than wait for a person. */
        run->started_at = 0;
        finish_run_without_task(pass->txn, run,
                                capacity != NULL ? capacity->reason : "no agent has the role");
    } else if (capacity != NULL && capacity->free_lanes > 0) {
        const gboolean is_ready =
            !has_task || (gate_has_opened(pass, run) && !waits_for_repair(pass, run) &&
                          !waits_its_turn(pass, run));

        pass->wants_other_spend |= is_ready && capacity->needs_other_spend;
        if (is_ready && !capacity->needs_other_spend)
            claim(pass, run, capacity);
        else
            pass->deferred = TRUE;
    }
}

static void
take_without_task(ClaimPass *pass, Run__Role role)
{
    const GPtrArray *runs = runs_queued(pass->txn, role, 0, 0);

    FOR_EACH (Run, run, runs)
        consider(pass, run);
}

/*
 * Merges the queues of several roles by their order, and claims runs until the lanes are full.
 * Returns whether it reached the end of the queues.
 */
static gboolean
take_in_order(ClaimPass *pass, QueueCursor *cursors, gsize count, GHashTable *except)
{
    while (has_a_free_lane(pass, except)) {
        QueueCursor *first = NULL;
        Run *run = NULL;

        for (QueueCursor *cursor = cursors; cursor < cursors + count; cursor++) {
            Run *head = cursor_peek(cursor, pass->txn);

            if (head != NULL && (run == NULL || head->order < run->order)) {
                first = cursor;
                run = head;
            }
        }
        if (run == NULL)
            return TRUE;
        first->next++;
        consider(pass, run);
    }
    return FALSE;
}

/*
 * Whether this pass claimed a run for `agent`. If the transaction is retried, that run is queued
 * again, so the agent must not be marked as unwanted.
 */
static gboolean
has_claimed(const ClaimPass *pass, const char *agent)
{
    FOR_EACH (LaneOrder, order, pass->orders)
        if (g_str_equal(order->run->agent, agent))
            return TRUE;
    return FALSE;
}

/*
 * If an agent has a free lane that no queued task can use (a reviewer's, for example), every step
 * would scan the whole queue. So that agent is marked as unwanted, and skipped until a task is
 * queued or a second has passed.
 */
static void
take_tasks(ClaimPass *pass)
{
    AgentRunner *runner = pass->runner;
    QueueCursor cursors[] = { { RUN__ROLE__RESEARCH }, { RUN__ROLE__WORK } };

    if (runner->unwanted_tick != service_ticks(runner->service))
        g_hash_table_remove_all(runner->unwanted);
    runner->unwanted_tick = service_ticks(runner->service);
    pass->deferred = FALSE;
    if (!take_in_order(pass, cursors, G_N_ELEMENTS(cursors), runner->unwanted) || pass->deferred)
        return;
    FOR_EACH (Capacity, capacity, pass->capacities)
        if (capacity->free_lanes > 0 && !has_claimed(pass, capacity->agent->name))
            g_hash_table_add(runner->unwanted, (gpointer)g_intern_string(capacity->agent->name));
}

static gboolean
take_runs(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    ClaimPass *pass = data;
    AgentRunner *runner = pass->runner;

    pass->txn = txn;
    g_ptr_array_set_size(pass->orders, 0);
    roster_register(txn, runner->served);
    lanes_recover_abandoned(txn, runner);
    if (!roster_read_facts(txn, runner, &pass->facts) || pass->facts.night->paused ||
        service_ticks(runner->service) < runner->paused_until)
        return TRUE;

    const gboolean draining = pass->facts.night->draining;

    update_capacities(pass);
    FOR_EACH (Capacity, capacity, pass->capacities)
        runner->waits_are_due |= capacity->wait != WAIT__NOTHING && !runner->has_held_tasks;
    if (!draining)
        take_without_task(pass, RUN__ROLE__BOARD);
    take_in_order(pass, &(QueueCursor){ RUN__ROLE__REVIEW }, 1, NULL);
    take_without_task(pass, RUN__ROLE__TRIAGE);
    if (!draining)
        take_tasks(pass);
    return TRUE;
}

void
claim_runs(AgentRunner *runner)
{
    g_autoptr(GPtrArray) orders = g_ptr_array_new_with_free_func(pb_free);
    ClaimPass pass = { .runner = runner, .orders = orders };

    if (service_transact(runner->service, take_runs, &pass))
        FOR_EACH (LaneOrder, order, orders)
            lanes_start(runner, order);
    if (pass.wants_other_spend)
        upkeep_read_other_spend(runner);
    g_clear_pointer(&pass.capacities, g_ptr_array_unref);
}
