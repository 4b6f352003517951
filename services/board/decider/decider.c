/*
 * Decides what happens to tasks that have failed and to open alerts. Fixed rules go first. What
 * they leave is put to the board's agent in a turn (turn.h), one turn at a time.
 *
 * All lasting state is in the store's Docket, and each step is one transaction, so a restart loses
 * nothing but the timers, which start again.
 */
#include "decider.h"

#include "act.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "items.h"
#include "rules.h"
#include "store/runs.h"
#include "store/tasks.h"
#include "task/night.h"
#include "turn.h"
#include "watchdog.h"

/* The agent service enforces a turn's timeout. If it has not after this long, the board does. */
#define TIMEOUT_GRACE_MS (5 * SECOND_MS)
#define SHORTEST_WAIT_FOR_LANE_MS (10 * MINUTE_MS)

struct Decider {
    Service *service;
    HeartbeatWatchdog *watchdog;
    gboolean has_news;
    gboolean is_timing;     /* something is waited for, so look once a second */
    guint64 last_looked;    /* in ticks, as are: */
    GHashTable *first_seen; /* what is timed → since when */
};

Decider *
decider_new(Service *service)
{
    Decider *decider = g_new(Decider, 1);

    *decider = (Decider){
        .service = service,
        .watchdog = watchdog_new(service),
        .has_news = TRUE,
        .first_seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return decider;
}

void
decider_free(Decider *decider)
{
    watchdog_free(decider->watchdog);
    g_hash_table_unref(decider->first_seen);
    g_free(decider);
}

static gboolean
concerns_the_board(const Event *event)
{
    const Transition *step = event->transition;

    if (step != NULL)
        return step->to == TASK__STATE__BOARD || step->from == TASK__STATE__BOARD ||
               step->from == TASK__STATE__NEEDS_YOU;
    return event->alert != NULL || event_is(event, EVENT_ANY_NIGHT | EVENT_RUN_DONE | EVENT_CONFIG);
}

void
decider_hear(Decider *decider, const Event *event)
{
    watchdog_hear(decider->watchdog, event);
    decider->has_news |= concerns_the_board(event);
}

/* The time since the first call with `what`. It is counted in ticks, so a suspend adds nothing. */
static gint64
time_spent_on(Decider *decider, const char *what)
{
    guint64 now = service_ticks(decider->service);

    decider->is_timing = TRUE;
    if (!g_hash_table_contains(decider->first_seen, what))
        g_hash_table_insert(decider->first_seen, g_strdup(what), GSIZE_TO_POINTER(now));
    return (gint64)(now - GPOINTER_TO_SIZE(g_hash_table_lookup(decider->first_seen, what))) *
           SECOND_MS;
}

static void
advance_turn(Decider *decider, const DeciderContext *context, Turn *turn, const Night *night)
{
    const Run *run = txn_get(context->txn, run, turn->id);

    if (run == NULL) {
        turn_fail(context, turn, "its run was lost");
    } else if (run->done && run->started_at == 0) {
        turn_leave_to_rules(context, turn, run->failure);
    } else if (run->done) {
        turn_conclude(context, turn, run);
    } else if (!turn_is_wanted(context, turn)) {
        turn_withdraw(context, turn, "its items have gone");
    } else if (run->lease != NULL) {
        if (time_spent_on(decider, run->lease->token) > run->timeout_ms + TIMEOUT_GRACE_MS)
            turn_fail(context, turn, "it timed out");
    } else if (!night_takes_new_work(night)) {
        turn_withdraw(context, turn, "the night takes no new work");
    } else if (time_spent_on(decider, run->id) > MAX(run->timeout_ms, SHORTEST_WAIT_FOR_LANE_MS)) {
        turn_leave_to_rules(context, turn, "the turn never got a lane");
    }
}

/* Returns the tasks that the rules leave to the agent. Their marks go into `current`. */
static GPtrArray *
apply_rules_to_tasks(const DeciderContext *context, GHashTable *current)
{
    const GPtrArray *tasks = tasks_in(context->txn, TASK__STATE__BOARD, 0);
    GPtrArray *left = g_ptr_array_new();

    FOR_EACH (Task, task, tasks) {
        const char *reason = rules_reason_to_retry(task, context->config->roles->board != NULL);

        if (task->state != TASK__STATE__BOARD) /* A turn has just decided it. */
            continue;
        if (reason != NULL) {
            act_by_rule(context, task, NULL, DECISION__ACTION__RETRY, reason);
        } else {
            g_ptr_array_add(left, task);
            g_hash_table_add(current, items_task_mark(task));
        }
    }
    return left;
}

/* The same for alerts. One that outlasts the limit goes to the user, whatever a turn said. */
static GPtrArray *
apply_rules_to_alerts(Decider *decider, const DeciderContext *context, GHashTable *current)
{
    const GPtrArray *alerts = txn_all(context->txn, alert);
    const gint64 limit = context->config->board->escalate_after_ms;
    GPtrArray *left = g_ptr_array_new();

    FOR_EACH (Alert, alert, alerts) {
        char *mark = items_alert_mark(alert);

        g_hash_table_add(current, mark);
        if (!rules_take_alert(alert) || context_get_mark(context, mark)->escalated)
            continue;
        if (time_spent_on(decider, mark) >= limit)
            act_by_rule(context, NULL, alert, DECISION__ACTION__ESCALATE, "it has not cleared");
        else if (!context_get_mark(context, mark)->decided)
            g_ptr_array_add(left, alert);
    }
    return left;
}

/* A held decision lapses when the user retries, answers or cancels its task instead. */
static void
drop_lapsed_decisions(Txn *txn)
{
    const GPtrArray *held = txn_all(txn, decision);

    FOR_EACH (Decision, decision, held) {
        const Task *task = txn_get(txn, task, decision->tasks[0]);

        if (task == NULL || task->wait != WAIT__DECISION)
            txn_delete(txn, decision, decision->tasks[0]);
    }
}

static gboolean
decide_all(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    static const Docket empty = DOCKET__INIT;
    Decider *decider = data;
    const Docket *stored = txn_get(txn, docket, STORE_CURRENT);
    const Docket *before = stored != NULL ? stored : &empty;
    const Night *night = txn_get(txn, night, STORE_CURRENT);
    pb_autofree Docket *docket = pb_copy(before);
    const DeciderContext context = { txn, service_config(decider->service), docket };
    Turn *turn = text_is_empty(docket->turn) ? NULL : txn_get(txn, turn, docket->turn);
    g_autoptr(GHashTable) current = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    decider->is_timing = FALSE;
    drop_lapsed_decisions(txn);
    if (turn != NULL)
        advance_turn(decider, &context, turn, night);

    g_autoptr(GPtrArray) tasks = apply_rules_to_tasks(&context, current);
    g_autoptr(GPtrArray) alerts = apply_rules_to_alerts(decider, &context, current);

    context_prune_marks(&context, current);
    if (text_is_empty(docket->turn) && tasks->len + alerts->len > 0 &&
        context.config->roles->board != NULL && night_takes_new_work(night)) {
        turn_begin(&context, tasks, alerts);
        decider->is_timing = TRUE;
    }
    if (!pb_equal(docket, before))
        txn_put(txn, STORE_CURRENT, docket);
    return TRUE;
}

void
decider_step(Decider *decider)
{
    guint64 now = service_ticks(decider->service);

    watchdog_step(decider->watchdog);
    if (!decider->has_news && !(decider->is_timing && now != decider->last_looked))
        return;
    decider->last_looked = now;
    decider->has_news = !service_transact(decider->service, decide_all, decider);
    if (!decider->has_news && !decider->is_timing)
        g_hash_table_remove_all(decider->first_seen);
}

gboolean
decider_approve(Txn *txn, const Config *config, const Task *task, GError **error)
{
    const DeciderContext context = { txn, config };
    Decision *decision = txn_get(txn, decision, task->id);

    if (decision == NULL)
        return fail(error, ERROR_INVALID, "no decision is held for %s", task->id);

    g_autofree char *objection = act_objection(&context, decision, task);

    if (objection != NULL)
        return fail(error, ERROR_INVALID, "%s", objection);
    decision->held = FALSE;
    decision->approved = TRUE;
    act_log(&context, decision);
    act_on_task(&context, decision, task);
    txn_delete(txn, decision, task->id);
    return TRUE;
}
