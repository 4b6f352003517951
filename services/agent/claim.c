/* Takes runs off the queue. A lane, its lease and its money are taken in one transaction. */
#include "runner.h"

#include "base/list.h"
#include "base/text.h"
#include "store/runs.h"
#include "store/tasks.h"

/* Usually the first few runs fill the lanes; when none of them can start, read on in strides. */
#define FIRST_PAGE 8
#define LATER_PAGE 256
#define SETBACKS_BEFORE_TURNS 2

typedef struct {
    Runner *runner;
    Txn *txn;
    Facts facts;
    GPtrArray *outlooks;
    GPtrArray *orders; /* of what was claimed */
    gboolean wants_other_spend;
    gboolean put_off; /* a run that had a lane, but could not start yet */
} Round;

typedef struct {
    Run__Role role;
    const GPtrArray *page;
    guint offset, next;
} Cursor;

static Run *
cursor_peek(Cursor *cursor, Txn *txn)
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
update_outlooks(Round *round)
{
    g_clear_pointer(&round->outlooks, g_ptr_array_unref);
    round->outlooks = schedule_outlooks(&round->facts);
}

static gboolean
has_a_free_lane(const Round *round, GHashTable *but_for)
{
    FOR_EACH (Outlook, outlook, round->outlooks)
        if (outlook->free_lanes > 0 &&
            (but_for == NULL ||
             !g_hash_table_contains(but_for, g_intern_string(outlook->agent->name))))
            return TRUE;
    return FALSE;
}

/* A command may be a file of the repository, so it gets a copy even for a run without a task. */
static void
lend_first_repo(const Round *round, LaneOrder *order)
{
    const RepoState *line = txn_get(round->txn, repo_state, round->facts.config->repos[0]->name);

    if (line != NULL && !text_is_empty(line->tip)) {
        order->line = pb_copy(line);
        pb_set(&order->start, line->tip);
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
claim(Round *round, Run *run, const Outlook *outlook)
{
    const char *agent = outlook->agent->name;
    pb_autofree LaneOrder *order = pb_new(lane_order);

    if (text_is_empty(run->task))
        txn_emit(round->txn, EVENT_RUN_START, run->id, "%s by %s",
                 pb_enum_name(run__role, run->role), agent);
    else if (!order_start_task(round->txn, round->facts.config, run, agent, order))
        return;
    if (order->task == NULL && outlook->agent->command != NULL)
        lend_first_repo(round, order);
    runs_claim(round->txn, run, agent);
    run->reserved_usd = outlook->reserve_usd;
    if (order->task != NULL) { /* The roles may have changed since it was queued. */
        const TaskRules rules = task_rules(round->facts.config);

        run->role = task_role(order->task, &rules);
    }
    enter_in_roster(round->txn, run);
    order->run = pb_copy(run);
    order->config = pb_copy(round->facts.config);
    order->subscription = outlook->subscription;
    g_ptr_array_add(round->orders, g_steal_pointer(&order));
    update_outlooks(round);
}

/* No money is spent before the gate has looked at the target. A review needs no fresh tip. */
static gboolean
line_is_ready(const Round *round, const Run *run)
{
    const RepoState *line = txn_get(round->txn, repo_state, run->repo);

    return line != NULL && g_str_equal(line->night, round->facts.night->id) &&
           (!line->stale || run->role == RUN__ROLE__REVIEW);
}

static gboolean
waits_for_repair(const Round *round, const Run *run)
{
    const RepoState *line = txn_get(round->txn, repo_state, run->repo);
    const Task *task =
        line->health == REPO_STATE__HEALTH__BROKEN ? txn_get(round->txn, task, run->task) : NULL;

    return task != NULL && task->wait == WAIT__BROKEN_CHECK;
}

static gboolean
keeps_conflicting(const Task *task, const char *repo)
{
    return task != NULL && task->failure != NULL &&
           task->failure->cause == FAILURE__CAUSE__CONFLICT &&
           task->repeats >= SETBACKS_BEFORE_TURNS && g_str_equal(task->brief->repo, repo);
}

/* Side by side, tasks that all edit one spot would be done again for each of them that lands. */
static gboolean
waits_its_turn(const Round *round, const Run *run)
{
    if (run->role != RUN__ROLE__WORK ||
        !keeps_conflicting(txn_get(round->txn, task, run->task), run->repo))
        return FALSE;
    FOR_EACH (LaneOrder, order, round->orders)
        if (keeps_conflicting(order->task, run->repo))
            return TRUE;

    g_autoptr(GPtrArray) tasks = tasks_in_any(round->txn, STATES_IN_A_LANE | STATE(GATING));

    FOR_EACH (Task, task, tasks)
        if (keeps_conflicting(task, run->repo) && !wait_needs_person(task->wait))
            return TRUE;
    return FALSE;
}

static void
refuse_for_lost_repo(const Round *round, const Run *run)
{
    g_autofree char *reason = g_strdup_printf("the config has no repository '%s'", run->repo);
    Input input = INPUT__INIT;

    input.kind = INPUT__KIND__ASK;
    input.wait = WAIT__ESCALATED;
    input.reason = reason;
    tasks_apply(round->txn, round->facts.config, run->task, &input, NULL);
}

static void
consider(Round *round, Run *run)
{
    const Outlook *outlook = schedule_pick(round->facts.config, round->outlooks,
                                           &(Demand){ run->role, run->wanted_agent, run->attempt });
    const gboolean has_task = !text_is_empty(run->task);

    round->runner->holding |= outlook == NULL;
    if (has_task && config_repo(round->facts.config, run->repo) == NULL) {
        refuse_for_lost_repo(round, run);
    } else if (!has_task && (outlook == NULL || wait_needs_person(outlook->wait))) {
        run->started_at = 0; /* Whoever asked must not wait for a person. */
        settle_answer(round->txn, run, outlook != NULL ? outlook->reason : "no agent has the role");
    } else if (outlook != NULL && outlook->free_lanes > 0) {
        const gboolean is_ready =
            !has_task || (line_is_ready(round, run) && !waits_for_repair(round, run) &&
                          !waits_its_turn(round, run));

        round->wants_other_spend |= is_ready && outlook->needs_other_spend;
        if (is_ready && !outlook->needs_other_spend)
            claim(round, run, outlook);
        else
            round->put_off = TRUE;
    }
}

static void
take_without_task(Round *round, Run__Role role)
{
    const GPtrArray *runs = runs_queued(round->txn, role, 0, 0);

    FOR_EACH (Run, run, runs)
        consider(round, run);
}

/* From the queues of several roles as if they were one. Returns whether it read them to the end. */
static gboolean
take_in_order(Round *round, Cursor *cursors, gsize count, GHashTable *but_for)
{
    while (has_a_free_lane(round, but_for)) {
        Cursor *first = NULL;
        Run *run = NULL;

        for (Cursor *cursor = cursors; cursor < cursors + count; cursor++) {
            Run *head = cursor_peek(cursor, round->txn);

            if (head != NULL && (run == NULL || head->order < run->order)) {
                first = cursor;
                run = head;
            }
        }
        if (run == NULL)
            return TRUE;
        first->next++;
        consider(round, run);
    }
    return FALSE;
}

/* Its claims may yet be undone by a conflict, and then its runs are still queued. */
static gboolean
has_claimed(const Round *round, const char *agent)
{
    FOR_EACH (LaneOrder, order, round->orders)
        if (g_str_equal(order->run->agent, agent))
            return TRUE;
    return FALSE;
}

/*
 * A lane that no task wants, a reviewer's say, would have every step read the whole queue. So it is
 * passed over until a task is queued, or the next second.
 */
static void
take_tasks(Round *round)
{
    Runner *runner = round->runner;
    Cursor cursors[] = { { RUN__ROLE__RESEARCH }, { RUN__ROLE__WORK } };

    if (runner->unwanted_tick != service_ticks(runner->service))
        g_hash_table_remove_all(runner->unwanted);
    runner->unwanted_tick = service_ticks(runner->service);
    round->put_off = FALSE;
    if (!take_in_order(round, cursors, G_N_ELEMENTS(cursors), runner->unwanted) || round->put_off)
        return;
    FOR_EACH (Outlook, outlook, round->outlooks)
        if (outlook->free_lanes > 0 && !has_claimed(round, outlook->agent->name))
            g_hash_table_add(runner->unwanted, (gpointer)g_intern_string(outlook->agent->name));
}

static void
note_trouble(const Round *round)
{
    FOR_EACH (Outlook, outlook, round->outlooks) {
        Runner *runner = round->runner;

        runner->waits_are_due |= outlook->wait != WAIT__NOTHING && !runner->holding;
    }
}

static gboolean
take_runs(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    Round *round = data;
    Runner *runner = round->runner;

    round->txn = txn;
    g_ptr_array_set_size(round->orders, 0);
    roster_tend(txn, runner);
    if (!roster_read_facts(txn, runner, &round->facts) || round->facts.night->paused ||
        service_ticks(runner->service) < runner->rest_until)
        return TRUE;

    const gboolean draining = round->facts.night->draining;

    update_outlooks(round);
    note_trouble(round);
    if (!draining)
        take_without_task(round, RUN__ROLE__BOARD);
    take_in_order(round, &(Cursor){ RUN__ROLE__REVIEW }, 1, NULL);
    take_without_task(round, RUN__ROLE__TRIAGE);
    if (!draining)
        take_tasks(round);
    return TRUE;
}

void
claim_runs(Runner *runner)
{
    g_autoptr(GPtrArray) orders = g_ptr_array_new_with_free_func(pb_free);
    Round round = { .runner = runner, .orders = orders };

    if (service_transact(runner->service, take_runs, &round))
        FOR_EACH (LaneOrder, order, orders)
            lanes_start(runner, order);
    if (round.wants_other_spend)
        chores_read_other_spend(runner);
    g_clear_pointer(&round.outlooks, g_ptr_array_unref);
}
