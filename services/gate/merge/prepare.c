/*
 * Makes the attempt of a task that no agent works on, so that the rest of the gate can treat all
 * tasks alike. A submitted branch is fetched from the user's repository. A revert gets a new commit
 * that undoes the task's merge.
 */
#include "base/text.h"
#include "merge/task_update.h"
#include "process/process.h"
#include "receipt/history.h"
#include "receipt/receipt.h"
#include "slot/filter/leaks.h"
#include "sync/locked_mirror.h"

static TaskUpdate *
reject(const Task *task, const char *summary)
{
    return task_update_fail(task, FAILURE__CAUSE__CONFLICT, summary, "");
}

static TaskUpdate *
accept_commit(const LockedMirror *locked, const Task *task, const char *kind, const char *onto,
              const char *commit, GError **error)
{
    g_autofree char *refs = mirror_task_refs(kind, task->id);
    g_autofree char *ref = g_strconcat(refs, commit, NULL);

    if (!mirror_set_ref(locked->mirror, ref, commit, error))
        return NULL;

    TaskUpdate *prepared = task_update_new(task->id, NULL, INPUT__KIND__PREPARED);
    Attempt *attempt = prepared->input->attempt = pb_new(attempt);

    pb_set(&attempt->onto, onto);
    pb_set(&attempt->commit, commit);
    pb_set(&attempt->ref, ref);
    return prepared;
}

/* The user's commits are never rewritten, so a secret in any one of them would be pushed. */
static TaskUpdate *
reject_secret(const Task *task, const char *variable)
{
    g_autofree char *summary = g_strdup_printf(
        "one of its commits has the value of $%s, which counts as a secret: rewrite the branch "
        "without it",
        variable);

    return reject(task, summary);
}

static TaskUpdate *
prepare_branch(const LockedMirror *locked, const Config *config, const Task *task, GError **error)
{
    const char *commit = task->brief->commit;
    g_autofree char *target = locked_mirror_tip(locked, MODE__MERGE);
    g_autoptr(GError) cause = NULL;

    if (text_is_empty(locked->repo->path))
        return reject(task, "its repository has no checkout to take the branch from");
    if (!locked_mirror_fetch(locked, commit, &cause)) {
        if (strstr(cause->message, "not our ref") != NULL)
            return reject(task, "its commit is no longer in your repository");
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }

    g_autofree char *base = mirror_merge_base(locked->mirror, target, commit, error);
    const char *leaked;

    if (base == NULL)
        return NULL;
    if (*base == '\0')
        return reject(task, "it has no history in common with the target");
    if (!leaks_search_branch(config, mirror_folder(locked->mirror), target, commit, &leaked, error))
        return NULL;
    return leaked != NULL ? reject_secret(task, leaked)
                          : accept_commit(locked, task, MIRROR_SUBMITTED, base, commit, error);
}

static History *
history_containing(const LockedMirror *locked, const char *task, GError **error)
{
    g_autoptr(History) target =
        history_read(mirror_folder(locked->mirror), ARGV(mirror_branch_ref(MODE__MERGE)), error);

    if (target == NULL || history_find(target, task) != NULL)
        return g_steal_pointer(&target);
    return history_of_deliveries(locked->repo, error);
}

/* The attempt is a child of the merge, with the tree from before it. Merging it undoes the task. */
static TaskUpdate *
prepare_revert(const LockedMirror *locked, const Task *task, GError **error)
{
    g_autoptr(History) history = history_containing(locked, task->brief->reverts, error);
    const HistoryEntry *merge;

    if (history == NULL)
        return NULL;

    HistoryStanding standing = history_standing(history, task->brief->reverts, "", &merge);
    g_autofree char *why_not =
        g_strdup_printf("there is nothing to revert: %s is %s", task->brief->reverts,
                        history_standing_words(standing));

    if (standing != STANDING_LANDED)
        return reject(task, why_not);

    g_autofree char *title = receipt_safe_line(task->brief->title);
    g_autofree char *message = g_strconcat(title, "\n", NULL);
    g_autofree char *commit =
        mirror_commit(locked->mirror, merge->parents[0], ARGV(merge->commit), message, error);

    return commit ? accept_commit(locked, task, MIRROR_ATTEMPTS, merge->commit, commit, error)
                  : NULL;
}

static gpointer
run(gconstpointer data, GError **error)
{
    const TargetRequest *request = data;
    g_autoptr(LockedMirror) locked = locked_mirror_open(request->repo, error);
    pb_autofree Prepared *prepared = pb_new(prepared);

    if (locked == NULL)
        return NULL;
    for (gsize i = 0; i < request->n_tasks; i++) {
        const Task *task = request->tasks[i];
        TaskUpdate *update = text_is_empty(task->brief->commit)
                                 ? prepare_revert(locked, task, error)
                                 : prepare_branch(locked, request->config, task, error);

        if (update == NULL)
            return NULL;
        pb_append(prepared, updates, update);
    }
    return g_steal_pointer(&prepared);
}

const JobKind prepare_job = { "prepare", PB_TYPE(target_request), PB_TYPE(prepared), .run = run };
