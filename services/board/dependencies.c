/* The store only says when to try: the lane confirms each dependency in git before work starts. */
#include "dependencies.h"

#include "base/list.h"
#include "base/text.h"
#include "store/tasks.h"

typedef enum { OUTLOOK_READY, OUTLOOK_WAIT, OUTLOOK_GONE } Outlook;
typedef Outlook (*Judge)(const Task *earlier);

gboolean
dependencies_care_about(const Transition *transition)
{
    return transition->to >= TASK__STATE__NEEDS_YOU || transition->wait == WAIT__RED_TARGET ||
           (transition->to == TASK__STATE__WAITING && transition->input != INPUT__KIND__HOLD);
}

static Outlook
judge_dependency(const Task *earlier)
{
    if (earlier == NULL || earlier->state == TASK__STATE__CANCELLED)
        return OUTLOOK_GONE;
    return task_is_done(earlier) ? OUTLOOK_READY : OUTLOOK_WAIT;
}

/* An item held by a red target lets the list go on, since a later one may be the repair. */
static Outlook
judge_predecessor(const Task *earlier)
{
    gboolean at_rest = earlier == NULL || earlier->state >= TASK__STATE__NEEDS_YOU ||
                       earlier->wait == WAIT__RED_TARGET;

    return at_rest ? OUTLOOK_READY : OUTLOOK_WAIT;
}

/* A task that was split stands for its parts, up to the one that the rest are waiting for. */
static Outlook
outlook_of(Txn *txn, const char *id, Judge judge)
{
    const Task *earlier = txn_get(txn, task, id);
    Outlook worst = OUTLOOK_READY;

    if (earlier == NULL || earlier->n_parts == 0)
        return judge(earlier);
    for (gsize i = 0; i < earlier->n_parts; i++) {
        const Task *part = txn_get(txn, task, earlier->parts[i]);
        Outlook outlook = judge(part);

        worst = MAX(worst, outlook);
        if (part != NULL && !task_is_final(part))
            break;
    }
    return worst;
}

/* The checklist item that `task` waits for, looking past those that never started; or NULL. */
static const char *
busy_predecessor(Txn *txn, const Task *task)
{
    for (const char *id = task->brief->follows; !text_is_empty(id); id = task->brief->follows) {
        if (outlook_of(txn, id, judge_predecessor) == OUTLOOK_WAIT)
            return id;
        task = txn_get(txn, task, id);
        if (task == NULL || task->started)
            break;
    }
    return NULL;
}

static void
give_up(Txn *txn, const Config *config, const Task *task, const char *gone)
{
    g_autofree char *reason = g_strdup_printf(
        "it comes after %s, which was cancelled; a retry goes on without that", gone);
    Input input = INPUT__INIT;

    input.kind = INPUT__KIND__ASK;
    input.wait = WAIT__DEPENDENCY_GONE;
    input.blocker = (char *)gone;
    input.reason = reason;
    tasks_apply(txn, config, task->id, &input, NULL);
}

void
dependencies_settle(Txn *txn, const Config *config, const Task *task)
{
    if (task->state != TASK__STATE__WAITING)
        return;

    const char *awaited = busy_predecessor(txn, task);
    Input ready = INPUT__INIT;

    for (gsize i = task->brief->n_after; i-- > 0;) {
        const char *id = task->brief->after[i];
        Outlook outlook = text_among(id, task->waived, task->n_waived)
                              ? OUTLOOK_READY
                              : outlook_of(txn, id, judge_dependency);

        if (outlook == OUTLOOK_GONE) {
            give_up(txn, config, task, id);
            return;
        }
        awaited = outlook == OUTLOOK_WAIT ? id : awaited;
    }
    if (awaited != NULL) {
        g_autofree char *reason = g_strconcat("after ", awaited, NULL);

        tasks_hold(txn, config, task, WAIT__DEPENDENCY, reason);
        return;
    }
    ready.kind = INPUT__KIND__READY;
    tasks_apply(txn, config, task->id, &ready, NULL);
}

static gboolean
settle_all(Txn *txn, gpointer service, GError **error G_GNUC_UNUSED)
{
    const GPtrArray *waiting = tasks_in(txn, TASK__STATE__WAITING, 0);

    FOR_EACH (Task, task, waiting)
        dependencies_settle(txn, service_config(service), task);
    return TRUE;
}

gboolean
dependencies_step(Service *service)
{
    return service_transact(service, settle_all, service);
}
