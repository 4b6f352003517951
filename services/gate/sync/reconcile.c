#include "sync/reconcile.h"

#include "base/clock.h"
#include "base/pb.h"
#include "merge/task_update.h"
#include "process/process.h"
#include "receipt/history.h"
#include "receipt/receipt.h"

/* An older receipt is that of an earlier task, which the user has asked for again. */
static const HistoryEntry *
find_landing(const History *history, const Task *task)
{
    const HistoryEntry *entry = history_find(history, task->id);
    g_autofree char *digest = entry != NULL ? receipt_brief_digest(task->brief) : NULL;

    return entry != NULL && entry->at + SECOND_MS > task->added_at &&
                   g_str_equal(entry->receipt->brief, digest)
               ? entry
               : NULL;
}

static TaskUpdate *
correction_for(const LockedMirror *locked, const History *history, const Task *task)
{
    const HistoryEntry *entry = find_landing(history, task);

    if (entry != NULL) {
        g_autofree char *target = locked_mirror_tip(locked, MODE__MERGE);
        const gboolean landed = mirror_contains(locked->mirror, target, entry->commit);
        TaskUpdate *found = task_update_new(task->id, NULL, INPUT__KIND__FOUND);

        pb_set(&found->input->commit, entry->commit);
        pb_set(&found->input->target, landed ? locked->repo->target : "");
        pb_setf(&found->input->reason, "git already has it, as %.10s", entry->commit);
        return found;
    }
    /* A change that is gone cannot be reviewed. At the gate, the merge finds that out by itself. */
    if (task->state != TASK__STATE__REVIEWING || task->attempt == NULL)
        return NULL;

    g_autofree char *tree = mirror_tree(locked->mirror, task->attempt->commit);

    return tree != NULL ? NULL
                        : task_update_fail(task, FAILURE__CAUSE__CONFLICT,
                                           "its commit is no longer in the mirror", "");
}

gboolean
reconcile_tasks(const LockedMirror *locked, const TargetRequest *request, Synced *synced,
                GError **error)
{
    gint64 oldest = G_MAXINT64;

    if (request->n_tasks == 0)
        return TRUE;
    for (gsize i = 0; i < request->n_tasks; i++)
        oldest = MIN(oldest, request->tasks[i]->added_at);

    g_autofree char *since =
        g_strdup_printf("--max-age=%" G_GINT64_FORMAT, (oldest - DAY_MS) / SECOND_MS);
    g_autoptr(History) history = history_read(
        mirror_folder(locked->mirror),
        ARGV(since, mirror_branch_ref(MODE__MERGE), "--glob=" MIRROR_DELIVERED "*"), error);

    for (gsize i = 0; history != NULL && i < request->n_tasks; i++) {
        TaskUpdate *correction = correction_for(locked, history, request->tasks[i]);

        if (correction != NULL)
            pb_append(synced, corrections, correction);
    }
    return history != NULL;
}
