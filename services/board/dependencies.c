/*
 * Releases waiting tasks by the states in the store. The lane checks each dependency again in git
 * before work starts.
 */
#include "dependencies.h"

#include "base/list.h"
#include "base/text.h"
#include "store/tasks.h"

/* Past this many, it is faster to read all that wait at once. */
#define MOST_SINGLED_OUT 100

typedef enum { READINESS_READY, READINESS_WAIT, READINESS_GONE } TaskReadiness;
typedef TaskReadiness (*ReadinessRule)(const Task *earlier);

struct Dependencies {
    Service *service;
    GHashTable *watchers; /* a task's id → the set of waiting tasks whose outlook rests on it */
    GHashTable *due;      /* the set of those to settle */
    gboolean all_are_due;
};

/*
 * A waiting task that is being examined. If `dependencies` is set, it records what the task waits
 * for.
 */
typedef struct {
    Txn *txn;
    const Task *task;
    Dependencies *dependencies;
} WaitingTask;

static GHashTable *
set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

Dependencies *
dependencies_new(Service *service)
{
    Dependencies dependencies = {
        service,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref),
        set_new(),
        .all_are_due = TRUE,
    };

    return g_memdup2(&dependencies, sizeof dependencies);
}

void
dependencies_free(Dependencies *dependencies)
{
    g_hash_table_unref(dependencies->watchers);
    g_hash_table_unref(dependencies->due);
    g_free(dependencies);
}

static void
make_due(gpointer id, gpointer value G_GNUC_UNUSED, gpointer data)
{
    Dependencies *dependencies = data;

    dependencies->all_are_due |= g_hash_table_size(dependencies->due) >= MOST_SINGLED_OUT;
    if (!dependencies->all_are_due)
        g_hash_table_add(dependencies->due, g_strdup(id));
}

void
dependencies_hear(Dependencies *dependencies, const Event *event)
{
    const Transition *step = event->transition;
    const gboolean waits_anew =
        step->to == TASK__STATE__WAITING && step->input != INPUT__KIND__HOLD;
    GHashTable *watchers = g_hash_table_lookup(dependencies->watchers, event->subject);

    if (waits_anew)
        make_due(event->subject, NULL, dependencies);
    if (watchers != NULL &&
        (waits_anew || state_is_in(step->to, STATES_AT_REST) || step->wait == WAIT__RED_TARGET)) {
        g_hash_table_foreach(watchers, make_due, dependencies);
        g_hash_table_remove(dependencies->watchers, event->subject);
    }
}

static const Task *
read_and_watch(const WaitingTask *waiter, const char *id)
{
    const Task *earlier = txn_get(waiter->txn, task, id);

    if (waiter->dependencies == NULL || (earlier != NULL && task_is_final(earlier)))
        return earlier;

    GHashTable *all = waiter->dependencies->watchers;

    if (!g_hash_table_contains(all, id))
        g_hash_table_insert(all, g_strdup(id), set_new());
    g_hash_table_add(g_hash_table_lookup(all, id), g_strdup(waiter->task->id));
    return earlier;
}

static TaskReadiness
readiness_as_dependency(const Task *earlier)
{
    if (earlier == NULL || earlier->state == TASK__STATE__CANCELLED)
        return READINESS_GONE;
    return task_is_done(earlier) ? READINESS_READY : READINESS_WAIT;
}

/*
 * A checklist item that waits for a red target does not block later items, since one of them may be
 * the repair.
 */
static TaskReadiness
readiness_as_predecessor(const Task *earlier)
{
    gboolean at_rest = earlier == NULL || state_is_in(earlier->state, STATES_AT_REST) ||
                       earlier->wait == WAIT__RED_TARGET;

    return at_rest ? READINESS_READY : READINESS_WAIT;
}

/* A task that was split stands for its parts, up to the one that the rest are waiting for. */
static TaskReadiness
readiness_of(const WaitingTask *waiter, const char *id, ReadinessRule rule)
{
    const Task *earlier = read_and_watch(waiter, id);
    TaskReadiness worst = READINESS_READY;

    if (earlier == NULL || earlier->n_parts == 0)
        return rule(earlier);
    for (gsize i = 0; i < earlier->n_parts; i++) {
        const Task *part = read_and_watch(waiter, earlier->parts[i]);
        TaskReadiness readiness = rule(part);

        if (readiness == READINESS_GONE || worst == READINESS_READY)
            worst = readiness;
        if (part != NULL && !task_is_final(part))
            break;
    }
    return worst;
}

/* The checklist item that it waits for, looking past those that never started; or NULL. */
static const char *
busy_predecessor(const WaitingTask *waiter)
{
    const Task *task = waiter->task;

    for (const char *id = task->brief->follows; !text_is_empty(id); id = task->brief->follows) {
        if (readiness_of(waiter, id, readiness_as_predecessor) == READINESS_WAIT)
            return id;
        task = txn_get(waiter->txn, task, id);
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

static void
release_if_ready(Dependencies *dependencies, Txn *txn, const Config *config, const Task *task)
{
    if (task == NULL || task->state != TASK__STATE__WAITING)
        return;

    const WaitingTask waiter = { txn, task, dependencies };
    const char *awaited = busy_predecessor(&waiter);
    Input ready = INPUT__INIT;

    for (gsize i = task->brief->n_after; i-- > 0;) {
        const char *id = task->brief->after[i];
        TaskReadiness readiness = text_among(id, task->waived, task->n_waived)
                                      ? READINESS_READY
                                      : readiness_of(&waiter, id, readiness_as_dependency);

        if (readiness == READINESS_GONE) {
            give_up(txn, config, task, id);
            return;
        }
        awaited = readiness == READINESS_WAIT ? id : awaited;
    }
    if (awaited != NULL) {
        g_autofree char *reason = g_strconcat("after ", awaited, NULL);

        tasks_hold(txn, config, task, WAIT__DEPENDENCY, reason);
        return;
    }
    ready.kind = INPUT__KIND__READY;
    tasks_apply(txn, config, task->id, &ready, NULL);
}

void
dependencies_release(Txn *txn, const Config *config, const Task *task)
{
    release_if_ready(NULL, txn, config, task);
}

static gboolean
release_due(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    Dependencies *dependencies = data;
    const Config *config = service_config(dependencies->service);

    if (dependencies->all_are_due) {
        const GPtrArray *waiting = tasks_in(txn, TASK__STATE__WAITING, 0);

        FOR_EACH (Task, task, waiting)
            release_if_ready(dependencies, txn, config, task);
        return TRUE;
    }

    GHashTableIter each;

    g_hash_table_iter_init(&each, dependencies->due);
    for (gpointer id; g_hash_table_iter_next(&each, &id, NULL);)
        release_if_ready(dependencies, txn, config, txn_get(txn, task, id));
    return TRUE;
}

gboolean
dependencies_step(Dependencies *dependencies)
{
    if (!service_transact(dependencies->service, release_due, dependencies))
        return FALSE;
    g_hash_table_remove_all(dependencies->due);
    dependencies->all_are_due = FALSE;
    return TRUE;
}
