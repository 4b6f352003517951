/* Whatever keeps the target from moving shows on its tasks, and if it is a fault, as an alert. */
#include "target/private.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "store/tasks.h"

/* One failure may be a job that was killed. */
#define TRIES_BEFORE_ALARM 3

gboolean
target_owns_hold(Wait wait)
{
    return wait == WAIT__USER_BUSY || wait == WAIT__CI || wait == WAIT__REMOTE_DOWN ||
           wait == WAIT__TARGET_REFUSES;
}

void
trouble_wait(Target *target, Trouble *trouble, Wait wait, const char *reason, gint64 longest_ms)
{
    /* Keep the first reason. A server may word it differently each time, and each change would
     * be an event. */
    gboolean is_same = trouble->reason != NULL && trouble->wait == wait && wait != WAIT__NOTHING;

    trouble_set(trouble, wait, is_same ? NULL : reason, SECOND_MS, longest_ms);
    trouble->alarming = wait == WAIT__TARGET_REFUSES;
    /* Steps come once a second. Without this slack, a slightly early one would add a second. */
    trouble->retry.until -= SECOND_MS / 10;
    target->troubles_changed = TRUE;
}

void
trouble_from_error(Target *target, Trouble *trouble, const GError *error)
{
    /* Looks at a CI that was merely busy were no failures. */
    if (trouble->wait == WAIT__CI)
        trouble->retry.count = 0;

    gboolean persists = trouble->retry.count + 1 >= TRIES_BEFORE_ALARM;
    gboolean disk_is_full = error_tells_of_full_disk(error->message);
    Wait wait = WAIT__NOTHING;

    g_message("%s: %s", target->name, error->message);
    if (error_is(error, ERROR_UNAVAILABLE))
        wait = WAIT__REMOTE_DOWN;
    else if (error_is(error, ERROR_INVALID) || (persists && !disk_is_full))
        wait = WAIT__TARGET_REFUSES;
    trouble_wait(target, trouble, wait, error->message, disk_is_full ? 2 * SECOND_MS : MINUTE_MS);
    trouble->alarming |= persists;
}

void
trouble_end(Target *target, Trouble *trouble)
{
    target->troubles_changed |= trouble->wait != WAIT__NOTHING || trouble->alarming;
    trouble_clear(trouble);
}

static void
hold_all(Txn *txn, const Target *target, Task__State state, const Trouble *trouble)
{
    g_autoptr(GPtrArray) tasks = target_tasks(target, txn, state);

    FOR_EACH (Task, task, tasks)
        if (task->wait == WAIT__NOTHING || target_owns_hold(task->wait))
            tasks_hold(txn, service_config(target->service), task, trouble->wait,
                       trouble->wait != WAIT__NOTHING ? trouble->reason : "");
}

static gboolean
show(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    static const Trouble none;
    const Target *target = data;
    const RepoState *line = txn_get(txn, repo_state, target->name);
    gboolean lanes_wait = target->opened_at == 0 || (line != NULL && line->stale);
    gboolean reviews_wait = line == NULL || !g_str_equal(line->night, target->night);

    hold_all(txn, target, TASK__STATE__GATING,
             target->looking.wait != WAIT__NOTHING ? &target->looking : &target->landing);
    hold_all(txn, target, TASK__STATE__QUEUED, lanes_wait ? &target->looking : &none);
    hold_all(txn, target, TASK__STATE__REVIEWING, reviews_wait ? &target->looking : &none);
    trouble_write_alert(&target->looking, txn, "target-unreadable", target->name, "");
    trouble_write_alert(&target->landing, txn, "cannot-land", target->name, "");
    return TRUE;
}

/* While there is trouble, tasks that arrive must be held too. */
void
troubles_show(Target *target)
{
    if (target->troubles_changed || target->looking.wait != WAIT__NOTHING ||
        target->landing.wait != WAIT__NOTHING)
        target->troubles_changed = !service_transact(target->service, show, target);
}
