#include "queue.h"

#include "base/clock.h"
#include "base/text.h"
#include "task/evidence.h"

#define FIRST_RECHECK_MS (4 * SECOND_MS)
#define LONGEST_RECHECK_MS (15 * MINUTE_MS)

static GHashTable *
table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

void
queue_open(GateQueue *queue)
{
    *queue = (GateQueue){ .tasks = table_new(pb_free),
                          .tickets = table_new(NULL),
                          .green_commits = table_new(NULL),
                          .landed_by = table_new(NULL),
                          .passed = table_new(pb_free),
                          .blocked = names_new() };
}

void
queue_close(GateQueue *queue)
{
    g_free(queue->base);
    g_hash_table_unref(queue->tasks);
    g_hash_table_unref(queue->tickets);
    g_hash_table_unref(queue->green_commits);
    g_hash_table_unref(queue->landed_by);
    g_hash_table_unref(queue->passed);
    g_ptr_array_unref(queue->blocked);
}

void
queue_set_base(RepoGate *gate, const char *base)
{
    text_set(&gate->queue.base, base);
    g_hash_table_remove_all(gate->queue.passed);
    gate->queue.recheck = (Backoff){ 0 };
}

void
queue_keep_result(RepoGate *gate, const char *tree, const CheckResult *result)
{
    g_hash_table_insert(gate->queue.passed, g_strconcat(result->check, " ", tree, NULL),
                        pb_copy(result));
}

CheckResult *
queue_take_result(RepoGate *gate, const char *tree, const char *check)
{
    g_autofree char *key = g_strconcat(check, " ", tree, NULL);
    CheckResult *result = pb_copy(g_hash_table_lookup(gate->queue.passed, key));

    g_hash_table_remove(gate->queue.passed, key);
    return result;
}

void
queue_note_green_base(RepoGate *gate)
{
    g_hash_table_add(gate->queue.green_commits, g_strdup(gate->queue.base));
}

void
queue_remove(RepoGate *gate, const char *id)
{
    search_withdraw(gate->search, id);
    g_hash_table_remove(gate->queue.tickets, id);
    g_hash_table_remove(gate->queue.tasks, id);
}

static gboolean
is_same_work(const Task *a, const Task *b)
{
    return b != NULL && pb_equal(a->attempt, b->attempt) && pb_equal(a->brief, b->brief) &&
           g_str_equal(a->approved, b->approved) && a->moved_at == b->moved_at;
}

static void
enqueue(RepoGate *gate, const Task *task)
{
    Change *change = search_enqueue(gate->search, task->id);
    const gboolean loses_tests =
        task_proof(task) != NULL && !text_is_empty(task->proof->lost_digest);

    /*
     * Work that is not reviewed yet cannot land, so it must not be in a batch. Nor must work that
     * is known to lose tests, since it could then hide the losses of others.
     */
    change->alone = task->review_due || loses_tests;
    change->may_remove_tests = task->brief->may_remove_tests || loses_tests;
    change->outdated = !g_str_equal(task->attempt->onto, gate->queue.base);
    change->base_was_green = g_hash_table_contains(gate->queue.green_commits, task->attempt->onto);
    change->written_after =
        GPOINTER_TO_UINT(g_hash_table_lookup(gate->queue.landed_by, task->attempt->onto));
    g_hash_table_insert(gate->queue.tasks, g_strdup(task->id), pb_copy(task));
    g_hash_table_insert(gate->queue.tickets, g_strdup(task->id),
                        GUINT_TO_POINTER(++gate->queue.last_ticket));
}

void
queue_follow(RepoGate *gate, const GPtrArray *tasks, gboolean base_is_tip)
{
    g_autoptr(GHashTable) queued = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GList) known = g_hash_table_get_values(gate->queue.tasks);

    gate->queue.base_is_tip = base_is_tip;
    g_hash_table_insert(gate->queue.landed_by, g_strdup(gate->queue.base),
                        GUINT_TO_POINTER(search_count_landed(gate->search)));
    FOR_EACH (Task, task, tasks)
        g_hash_table_insert(queued, task->id, task);
    for (const GList *at = known; at != NULL; at = at->next) {
        const Task *task = at->data;

        if (!is_same_work(task, g_hash_table_lookup(queued, task->id)))
            queue_remove(gate, task->id);
    }
    FOR_EACH (Task, task, tasks) {
        const Task *ours = g_hash_table_lookup(gate->queue.tasks, task->id);

        if (ours == NULL)
            enqueue(gate, task);
        else if (ours->review_due != task->review_due || !pb_equal(ours->proof, task->proof))
            g_hash_table_insert(gate->queue.tasks, g_strdup(task->id), pb_copy(task));
    }
}

void
queue_send_back(RepoGate *gate, const char *id)
{
    pb_autofree Task *task = pb_copy(g_hash_table_lookup(gate->queue.tasks, id));

    if (task == NULL)
        return;
    queue_remove(gate, id);
    enqueue(gate, task);
    search_postpone(gate->search, id);
}

void
queue_block(RepoGate *gate, GPtrArray *ids)
{
    g_ptr_array_unref(gate->queue.blocked);
    gate->queue.blocked = ids;
}

void
queue_block_all(RepoGate *gate)
{
    g_autoptr(GList) ids = g_hash_table_get_keys(gate->queue.tasks);

    queue_block(gate, names_new());
    for (const GList *at = ids; at != NULL; at = at->next)
        g_ptr_array_add(gate->queue.blocked, g_strdup(at->data));
}

gboolean
queue_recheck_is_due(RepoGate *gate)
{
    if (gate->queue.blocked->len == 0 || !backoff_is_over(&gate->queue.recheck))
        return FALSE;
    backoff_start(&gate->queue.recheck, FIRST_RECHECK_MS, LONGEST_RECHECK_MS);
    return gate->queue.recheck.count > 1; /* The first interval starts when they are blocked. */
}
