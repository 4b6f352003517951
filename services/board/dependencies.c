/* The store only says when to try: the lane confirms each dependency in git before work starts. */
#include "dependencies.h"

#include "base/list.h"
#include "base/text.h"
#include "store/tasks.h"

/* Past this many, it is faster to read all that wait at once. */
#define MOST_SINGLED_OUT 100

typedef enum { OUTLOOK_READY, OUTLOOK_WAIT, OUTLOOK_GONE } Outlook;
typedef Outlook (*Judge)(const Task *earlier);

struct Dependencies {
    Service *service;
    GHashTable *watchers; /* a task's id → the set of waiting tasks whose outlook rests on it */
    GHashTable *due;      /* the set of those to settle */
    gboolean all_are_due;
};

/* One look at a waiting task. Without `dependencies`, nothing is noted. */
typedef struct {
    Txn *txn;
    const Task *task;
    Dependencies *dependencies;
} Look;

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
read_and_watch(const Look *look, const char *id)
{
    const Task *earlier = txn_get(look->txn, task, id);

    if (look->dependencies == NULL || (earlier != NULL && task_is_final(earlier)))
        return earlier;

    GHashTable *all = look->dependencies->watchers;

    if (!g_hash_table_contains(all, id))
        g_hash_table_insert(all, g_strdup(id), set_new());
    g_hash_table_add(g_hash_table_lookup(all, id), g_strdup(look->task->id));
    return earlier;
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
    gboolean at_rest = earlier == NULL || state_is_in(earlier->state, STATES_AT_REST) ||
                       earlier->wait == WAIT__RED_TARGET;

    return at_rest ? OUTLOOK_READY : OUTLOOK_WAIT;
}

/* A task that was split stands for its parts, up to the one that the rest are waiting for. */
static Outlook
outlook_of(const Look *look, const char *id, Judge judge)
{
    const Task *earlier = read_and_watch(look, id);
    Outlook worst = OUTLOOK_READY;

    if (earlier == NULL || earlier->n_parts == 0)
        return judge(earlier);
    for (gsize i = 0; i < earlier->n_parts; i++) {
        const Task *part = read_and_watch(look, earlier->parts[i]);
        Outlook outlook = judge(part);

        worst = MAX(worst, outlook);
        if (part != NULL && !task_is_final(part))
            break;
    }
    return worst;
}

/* The checklist item that it waits for, looking past those that never started; or NULL. */
static const char *
busy_predecessor(const Look *look)
{
    const Task *task = look->task;

    for (const char *id = task->brief->follows; !text_is_empty(id); id = task->brief->follows) {
        if (outlook_of(look, id, judge_predecessor) == OUTLOOK_WAIT)
            return id;
        task = txn_get(look->txn, task, id);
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
settle(Dependencies *dependencies, Txn *txn, const Config *config, const Task *task)
{
    if (task == NULL || task->state != TASK__STATE__WAITING)
        return;

    const Look look = { txn, task, dependencies };
    const char *awaited = busy_predecessor(&look);
    Input ready = INPUT__INIT;

    for (gsize i = task->brief->n_after; i-- > 0;) {
        const char *id = task->brief->after[i];
        Outlook outlook = text_among(id, task->waived, task->n_waived)
                              ? OUTLOOK_READY
                              : outlook_of(&look, id, judge_dependency);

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

void
dependencies_settle(Txn *txn, const Config *config, const Task *task)
{
    settle(NULL, txn, config, task);
}

static gboolean
settle_due(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    Dependencies *dependencies = data;
    const Config *config = service_config(dependencies->service);

    if (dependencies->all_are_due) {
        const GPtrArray *waiting = tasks_in(txn, TASK__STATE__WAITING, 0);

        FOR_EACH (Task, task, waiting)
            settle(dependencies, txn, config, task);
        return TRUE;
    }

    GHashTableIter each;

    g_hash_table_iter_init(&each, dependencies->due);
    for (gpointer id; g_hash_table_iter_next(&each, &id, NULL);)
        settle(dependencies, txn, config, txn_get(txn, task, id));
    return TRUE;
}

gboolean
dependencies_step(Dependencies *dependencies)
{
    if (!service_transact(dependencies->service, settle_due, dependencies))
        return FALSE;
    g_hash_table_remove_all(dependencies->due);
    dependencies->all_are_due = FALSE;
    return TRUE;
}
