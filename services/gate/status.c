#include "status.h"

#include "base/clock.h"
#include "base/text.h"
#include "duties.h"
#include "executions.h"
#include "known_red.h"
#include "lander.h"
#include "news.h"
#include "store/alerts.h"
#include "store/instances.h"
#include "store/tasks.h"

#define RED_TARGET_RULE "red-target"
#define BROKEN_CHECK_RULE "broken-check"
#define FAULT_RULE "gate-fault"

static RepoState__Health
health_of(const Keeper *keeper)
{
    return keeper->distrust != NULL ? REPO_STATE__HEALTH__BROKEN : keeper->health;
}

/* What is wrong with the target or its checks; NULL if no run that is at hand says. */
static char *
describe_trouble(const Keeper *keeper)
{
    const gboolean broken = keeper->health == REPO_STATE__HEALTH__BROKEN;

    if (keeper->distrust != NULL)
        return g_strdup(keeper->distrust);
    for (guint i = 0; i < search_count_checks(keeper->search); i++) {
        const SearchRun *run = search_target_run(keeper->search, i);

        if (run_is_blocking(run) && (run->result->broken != CHECK_RESULT__BROKEN__NOT) == broken)
            return g_strdup_printf("check %s is %s on %s itself: %s", run->result->check,
                                   broken ? "broken" : "red", keeper->repo->target,
                                   run->result->summary);
    }
    return NULL;
}

/* Trouble that an earlier night told of is told `anew`, since money is about to be spent again. */
static void
write_health_alert(const Keeper *keeper, Txn *txn, RepoState__Health health, const char *rule,
                   gboolean anew)
{
    g_autofree char *trouble = health_of(keeper) == health ? describe_trouble(keeper) : NULL;
    g_autofree char *id = alerts_id(rule, keeper->name);

    if (trouble != NULL && anew)
        txn_delete(txn, alert, id);
    if (health_of(keeper) != health)
        alerts_clear(txn, rule, keeper->name);
    else if (trouble != NULL)
        alerts_open(txn, ALERT__KIND__PERSON, rule, keeper->name, "%s. Nobody is blamed; %s",
                    trouble,
                    keeper->distrust != NULL ? "nothing lands until the check is repaired"
                                             : "only a change that turns it green can land");
}

static void
write_alerts(const Keeper *keeper, Txn *txn, gboolean opens)
{
    if (keeper->opened && keeper->on_main_line) {
        write_health_alert(keeper, txn, REPO_STATE__HEALTH__RED, RED_TARGET_RULE, opens);
        write_health_alert(keeper, txn, REPO_STATE__HEALTH__BROKEN, BROKEN_CHECK_RULE, opens);
    }
    if (keeper->fault == NULL)
        alerts_clear(txn, FAULT_RULE, keeper->name);
    else if (keeper->disk_full || keeper->faults.count > 1)
        alerts_open(txn, ALERT__KIND__FAULT, FAULT_RULE, keeper->name,
                    "the gate cannot work, and keeps trying; nobody is charged: %s", keeper->fault);
}

static Wait
wait_for(const Keeper *keeper, const Task *task)
{
    if (names_have(keeper->held, task->id))
        return health_of(keeper) == REPO_STATE__HEALTH__BROKEN ? WAIT__BROKEN_CHECK
                                                               : WAIT__RED_TARGET;
    return keeper->disk_full ? WAIT__DISK : WAIT__NOTHING;
}

static void
write_hold(const Keeper *keeper, Txn *txn, const Task *task)
{
    const Wait wait = wait_for(keeper, task);

    if (wait == task->wait || (task->wait != WAIT__NOTHING && target_owns_hold(task->wait)))
        return;

    g_autofree char *trouble = describe_trouble(keeper);
    const char *reason =
        wait == WAIT__NOTHING ? "the gate is at work on it again"
        : wait == WAIT__DISK
            ? keeper->fault
            : text_or(trouble, "a check fails on the files that it changes, also without it");

    tasks_hold(txn, service_config(keeper->service), task, wait, reason);
}

static void
write_holds(const Keeper *keeper, Txn *txn)
{
    const GPtrArray *gating = tasks_in(txn, TASK__STATE__GATING, 0);

    FOR_EACH (Task, task, gating)
        if (g_str_equal(task->brief->repo, keeper->name) && !task->landing)
            write_hold(keeper, txn, task);
}

static gint64
longest_step(const Keeper *keeper)
{
    /* In whole minutes, so that the RepoState is not written every second. */
    const gint64 waited = MAX(executions_time_waited(keeper), duties_time_waited(keeper->duty)) /
                          MINUTE_MS * MINUTE_MS;
    gint64 longest = 0;

    for (gsize i = 0; i < keeper->repo->n_checks; i++)
        longest = MAX(longest, keeper->repo->checks[i]->timeout_ms);
    return longest + waited +
           (keeper->repo->setup != NULL ? keeper->config->sandbox->setup_timeout_ms : 0);
}

static void
describe_work(const Keeper *keeper, RepoState *line)
{
    g_autoptr(GPtrArray) doing = names_new();
    g_autoptr(GPtrArray) tasks = g_ptr_array_new();

    executions_describe(keeper, doing, tasks);
    duties_describe(keeper->duty, doing);
    lander_describe(keeper->lander, doing, tasks);

    g_autofree char *words = text_join("; ", (char **)doing->pdata, doing->len);

    pb_set(&line->doing, words);
    while (line->n_batch > 0)
        g_free(line->batch[--line->n_batch]);
    g_clear_pointer(&line->batch, g_free);
    FOR_EACH (char, id, tasks)
        pb_append(line, batch, g_strdup(id));
    line->step_timeout_ms = doing->len > 0 && keeper->fault == NULL ? longest_step(keeper) : 0;
}

/* Lanes start on `night`, so the alerts must be open by the time that it is set. */
static void
write_standing(const Keeper *keeper, Txn *txn, RepoState *line)
{
    const RepoState before = *line;
    const gboolean opens = keeper->opened && !g_str_equal(line->round, keeper->round);

    write_alerts(keeper, txn, opens);
    if (opens) {
        pb_set(&line->night, keeper->night);
        pb_set(&line->round, keeper->round);
    }
    if (keeper->opened && keeper->on_main_line)
        line->health = health_of(keeper);
    line->chores_due = keeper->duties_due;
    if (opens || line->health != before.health || (before.chores_due && !line->chores_due))
        txn_emit(txn, EVENT_REPO_STATE, keeper->name, "the target is %s",
                 pb_enum_name(repo_state__health, line->health));
}

static gboolean
write_all(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    Keeper *keeper = data;
    const RepoState *stored = txn_get(txn, repo_state, keeper->name);
    pb_autofree RepoState *line = pb_copy(stored);

    if (stored == NULL || !lease_is_mine(txn, stored->lease))
        return TRUE;
    write_holds(keeper, txn);
    news_write(keeper, txn, line);
    describe_work(keeper, line);
    write_standing(keeper, txn, line);
    if (!pb_equal(line, stored))
        txn_put(txn, keeper->name, line);
    return TRUE;
}

static void
list_reds_of_target(Keeper *keeper)
{
    for (guint i = 0; i < search_count_checks(keeper->search); i++) {
        const SearchRun *run = search_target_run(keeper->search, i);

        if (run == NULL || run->id == keeper->listed[i])
            continue;
        keeper->listed[i] = run->id;
        news_of_reds(keeper, KNOWN_RED__KIND__DEBT, run->result);
    }
}

gboolean
status_write(Keeper *keeper)
{
    if (keeper->on_main_line)
        list_reds_of_target(keeper);
    if (!service_transact(keeper->service, write_all, keeper))
        return FALSE;
    g_ptr_array_set_size(keeper->news, 0);
    if (keeper->fix_tasks_due)
        keeper->fix_tasks_due = !service_transact(keeper->service, known_red_tidy, keeper);
    return TRUE;
}
