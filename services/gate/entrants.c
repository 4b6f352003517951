#include "entrants.h"

#include "base/text.h"
#include "chains.h"

void
entrants_forget(Keeper *keeper, const char *id)
{
    search_withdraw(keeper->search, id);
    chains_forget(keeper, id);
    g_hash_table_remove(keeper->tasks, id);
}

static gboolean
is_same_work(const Task *a, const Task *b)
{
    return b != NULL && pb_equal(a->attempt, b->attempt) && pb_equal(a->brief, b->brief) &&
           g_str_equal(a->approved, b->approved) && a->moved_at == b->moved_at;
}

static void
enqueue(Keeper *keeper, const Task *task)
{
    Change *change = search_enqueue(keeper->search, task->id);

    /* Taking a task out again takes out its tests. */
    change->may_remove_tests = task->brief->may_remove_tests ||
                               !text_is_empty(task->brief->reverts) || task_is_approved(task);
    change->outdated = !g_str_equal(task->attempt->onto, keeper->base);
    change->sound_origin = g_hash_table_contains(keeper->sound_tips, task->attempt->onto);
    change->written_after =
        GPOINTER_TO_UINT(g_hash_table_lookup(keeper->landed_by, task->attempt->onto));
    g_hash_table_insert(keeper->tasks, g_strdup(task->id), pb_copy(task));
}

void
entrants_follow(Keeper *keeper, const GPtrArray *queue)
{
    g_autoptr(GHashTable) queued = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GList) known = g_hash_table_get_values(keeper->tasks);

    FOR_EACH (Task, task, queue)
        g_hash_table_insert(queued, task->id, task);
    for (const GList *at = known; at != NULL; at = at->next) {
        const Task *task = at->data;

        if (!is_same_work(task, g_hash_table_lookup(queued, task->id)))
            entrants_forget(keeper, task->id);
    }
    FOR_EACH (Task, task, queue)
        if (!g_hash_table_contains(keeper->tasks, task->id))
            enqueue(keeper, task);
}

void
entrants_send_back(Keeper *keeper, const char *id)
{
    pb_autofree Task *task = pb_copy(g_hash_table_lookup(keeper->tasks, id));

    if (task == NULL)
        return;
    entrants_forget(keeper, id);
    enqueue(keeper, task);
    search_postpone(keeper->search, id);
}
