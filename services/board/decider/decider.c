#include "decider.h"

#include "base/error.h"
#include "base/list.h"
#include "store/tasks.h"

struct Decider {
    Service *service;
};

Decider *
decider_new(Service *service)
{
    return g_memdup2(&(Decider){ service }, sizeof(Decider));
}

void
decider_free(Decider *decider)
{
    g_free(decider);
}

void
decider_hear(Decider *decider G_GNUC_UNUSED, const Event *event G_GNUC_UNUSED)
{
}

static gboolean
retry_by_rule(Txn *txn, gpointer data, GError **error)
{
    const Decider *decider = data;
    const GPtrArray *tasks = tasks_in(txn, TASK__STATE__BOARD, 0);
    Input input = INPUT__INIT;

    input.kind = INPUT__KIND__REWORK;
    input.reason = "retried from the current target";
    FOR_EACH (Task, task, tasks) {
        Event *event = txn_emit(txn, "decision", task->id, "retry: %s", task->reason);

        event->decision = pb_new(decision);
        event->decision->action = DECISION__ACTION__RETRY;
        pb_set(&event->decision->item, task->id);
        pb_set(&event->decision->reason, task->reason);
        pb_append(event->decision, tasks, g_strdup(task->id));
        if (!tasks_apply(txn, service_config(decider->service), task->id, &input, error))
            return FALSE;
    }
    return TRUE;
}

void
decider_step(Decider *decider)
{
    service_transact(decider->service, retry_by_rule, decider);
}

gboolean
decider_approve(Txn *txn G_GNUC_UNUSED, const Config *config G_GNUC_UNUSED, const Task *task,
                GError **error)
{
    return fail(error, ERROR_INVALID, "no decision is held for %s", task->id);
}
