/*
 * Builds a chain: each task is merged onto the result of the one before it.
 *
 *   onto ── link A ── link B ── link C      first parents
 *             │         │         │
 *         attempt A attempt B attempt C     second parents
 *
 * Every prefix of a chain is a tree that can be tested and landed. A task is rejected, without any
 * test, if it conflicts, changes nothing, leaves its `scope`, has missed a filter, or contains
 * another submitted branch that has not landed. A link lists the protected paths that it changes;
 * those become objections in its proof, so that the user is asked about everything at once.
 *
 * A task is never rejected because of an earlier link, which may not land. If it fails on top of
 * other links, it is merged onto the bare base too, and only a failure there counts. If that merge
 * works, the task is just left out, for a later chain.
 */
#include "merge/chain.h"

#include "base/list.h"
#include "base/text.h"
#include "git/glob.h"
#include "git/merge.h"
#include "merge/filters.h"
#include "merge/protect.h"
#include "merge/task_update.h"
#include "process/process.h"
#include "receipt/receipt.h"
#include "task/task.h"

typedef struct {
    Mirror *mirror;
    const Protection *protection;
    const Conversion *conversion;
    GHashTable *submitted; /* commit → the ref that it was submitted at */
} ChainBuilder;

/* One of the two is set. */
typedef struct {
    Link *link;
    TaskUpdate *rejection;
} MergeOutcome;

static void
outcome_clear(MergeOutcome *outcome)
{
    pb_clear(&outcome->link);
    pb_clear(&outcome->rejection);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MergeOutcome, outcome_clear)

static gboolean
is_submitted(const Task *task)
{
    return !text_is_empty(task->brief->commit);
}

static TaskUpdate *
reject_stacked(const Task *task, const char *ref, const char *commit)
{
    g_autofree char *under = mirror_ref_task(MIRROR_SUBMITTED, ref);
    g_autofree char *summary = g_strdup_printf(
        "it contains %s (%.10s), which has not landed: rebase it, or approve it to test the two as "
        "one",
        under, commit);
    TaskUpdate *rejection = task_update_fail(task, FAILURE__CAUSE__CONFLICT, summary, "");

    pb_set(&rejection->stacked_on, under);
    pb_set(&rejection->stacked_commit, commit);
    return rejection;
}

/* Looks for another submitted branch among the commits that this one would bring in. */
static gboolean
check_stack(const ChainBuilder *builder, const Task *task, const char *tip, MergeOutcome *outcome,
            GError **error)
{
    /* An approval counts here only if the user had been told of the other branch. */
    if (!is_submitted(task) || (task_is_approved(task) && task->failure != NULL &&
                                task->failure->cause == FAILURE__CAUSE__CONFLICT))
        return TRUE;

    const char *own_commit = task->attempt->commit;
    g_autofree char *own = mirror_task_refs(MIRROR_SUBMITTED, task->id);
    g_autoptr(GPtrArray) commits = mirror_range(builder->mirror, tip, own_commit, FALSE, error);

    if (commits == NULL)
        return FALSE;
    FOR_EACH (char, commit, commits) {
        const char *ref = g_hash_table_lookup(builder->submitted, commit);

        if (ref != NULL && !g_str_has_prefix(ref, own) && !g_str_equal(commit, own_commit)) {
            outcome->rejection = reject_stacked(task, ref, commit);
            break;
        }
    }
    return TRUE;
}

/*
 * Whether an agent's attempt must be replayed as a new commit, and not be merged as it is. That is
 * so if its message could close an issue or pass for a receipt, or if it would bring back commits
 * that the target has dropped. The commits of a submitted branch are never rewritten.
 */
static gboolean
needs_replay(Mirror *mirror, const Task *task, const char *tip)
{
    g_autofree char *message = mirror_message(mirror, task->attempt->commit);

    return !is_submitted(task) &&
           (!receipt_is_harmless(message) || !mirror_contains(mirror, tip, task->attempt->onto));
}

static TaskUpdate *
reject_conflict(const Task *task, const char *conflicts)
{
    g_autofree char *first = g_strndup(conflicts, strcspn(conflicts, "\n"));
    g_autofree char *where = text_one_line(first, 200);
    g_autofree char *summary = g_strconcat("it conflicts with the target: ", where, NULL);

    return task_update_fail(task, FAILURE__CAUSE__CONFLICT, summary, conflicts);
}

/* Why a merge with these changes is rejected; or NULL. */
static TaskUpdate *
check_changes(const Task *task, const GPtrArray *changes)
{
    const Brief *brief = task->brief;
    g_autoptr(GPtrArray) outside = g_ptr_array_new();

    if (changes->len == 0)
        return task_update_fail(task, FAILURE__CAUSE__EMPTY,
                                "merging it changes nothing: the target has all of it already", "");
    FOR_EACH (MirrorChange, change, changes)
        if (brief->n_scope > 0 && !glob_any_matches(brief->scope, brief->n_scope, change->path))
            g_ptr_array_add(outside, change->path);
    if (outside->len == 0)
        return NULL;

    g_autofree char *summary =
        task_update_paths("it changes paths outside its scope: ", outside, "");

    return task_update_fail(task, FAILURE__CAUSE__OUT_OF_SCOPE, summary, summary);
}

/* A submitted branch and a revert have only what the user's own git stored. */
static gboolean
check_filters(const ChainBuilder *builder, const Task *task, const char *tree,
              const GPtrArray *changes, MergeOutcome *outcome, GError **error)
{
    g_autoptr(GPtrArray) missed = g_ptr_array_new();

    if (is_submitted(task) || !text_is_empty(task->brief->reverts))
        return TRUE;
    if (!filters_find_missed(builder->mirror, builder->conversion, task->attempt, tree, changes,
                             missed, error))
        return FALSE;
    if (missed->len == 0)
        return TRUE;

    g_autofree char *summary =
        task_update_paths("it was saved without the git filter that is now set for ", missed, "");

    outcome->rejection = task_update_fail(task, FAILURE__CAUSE__CONFLICT, summary, summary);
    return TRUE;
}

static Link *
make_link(Mirror *mirror, const Task *task, const char *tip, const char *tree, gboolean replayed,
          GError **error)
{
    g_autofree char *title = receipt_safe_line(text_or(task->brief->title, task->id));
    g_autofree char *message = g_strconcat(title, "\n", NULL);
    g_autofree char *work = replayed ? mirror_commit(mirror, tree, ARGV(tip), message, error)
                                     : g_strdup(task->attempt->commit);
    g_autofree char *commit =
        work != NULL ? mirror_commit(mirror, tree, ARGV(tip, work), message, error) : NULL;

    if (commit == NULL)
        return NULL;

    Link *link = pb_new(link);

    pb_set(&link->task, task->id);
    pb_set(&link->commit, commit);
    pb_set(&link->tree, tree);
    pb_set(&link->attempt, task->attempt->commit);
    return link;
}

static gboolean
try_merge(const ChainBuilder *builder, const Task *task, const char *tip, MergeOutcome *outcome,
          GError **error)
{
    Mirror *mirror = builder->mirror;
    const Attempt *attempt = task->attempt;
    g_autofree char *attempt_tree = mirror_tree(mirror, attempt->commit);
    g_auto(MergeResult) merge = { 0 };

    if (attempt_tree == NULL) {
        outcome->rejection = task_update_fail(task, FAILURE__CAUSE__CONFLICT,
                                              "its commit is no longer in the mirror", "");
        return TRUE;
    }
    if (!check_stack(builder, task, tip, outcome, error))
        return FALSE;
    if (outcome->rejection != NULL)
        return TRUE;

    gboolean replayed = needs_replay(mirror, task, tip);

    if (replayed ? !merge_change(mirror, tip, attempt->onto, attempt->commit, &merge, error)
                 : !merge_commits(mirror, tip, attempt->commit, &merge, error))
        return FALSE;
    if (merge.tree == NULL) {
        outcome->rejection = reject_conflict(task, merge.conflicts);
        return TRUE;
    }

    g_autoptr(GPtrArray) changes = mirror_changes(mirror, tip, merge.tree, error);

    if (changes == NULL)
        return FALSE;
    if ((outcome->rejection = check_changes(task, changes)) == NULL &&
        !check_filters(builder, task, merge.tree, changes, outcome, error))
        return FALSE;
    if (outcome->rejection != NULL)
        return TRUE;
    if ((outcome->link = make_link(mirror, task, tip, merge.tree, replayed, error)) == NULL)
        return FALSE;
    FOR_EACH (MirrorChange, change, changes) {
        if (change->after != NULL)
            pb_append(outcome->link, changed, g_strdup(change->path));
        if (protection_covers(builder->protection, change->path, tip, merge.tree))
            pb_append(outcome->link, protected_paths, g_strdup(change->path));
    }
    return TRUE;
}

static gboolean
add_task(const ChainBuilder *builder, Chain *chain, const Task *task, GError **error)
{
    const char *tip = chain->n_links > 0 ? chain->links[chain->n_links - 1]->commit : chain->onto;
    g_auto(MergeOutcome) outcome = { 0 };

    if (!try_merge(builder, task, tip, &outcome, error))
        return FALSE;
    if (outcome.link != NULL) {
        pb_append(chain, links, g_steal_pointer(&outcome.link));
        return TRUE;
    }
    /* It failed on top of other links. Only a failure on the bare base rejects it. */
    if (chain->n_links > 0) {
        outcome_clear(&outcome);
        if (!try_merge(builder, task, chain->onto, &outcome, error))
            return FALSE;
    }
    if (outcome.rejection != NULL)
        pb_append(chain, rejections, g_steal_pointer(&outcome.rejection));
    return TRUE;
}

static GPtrArray *
submitted_refs(Mirror *mirror, const ChainRequest *request, GError **error)
{
    for (gsize i = 0; i < request->n_tasks; i++)
        if (is_submitted(request->tasks[i]))
            return mirror_refs(mirror, MIRROR_SUBMITTED, error);
    return g_ptr_array_new();
}

static gpointer
build_chain(gconstpointer data, GError **error)
{
    const ChainRequest *request = data;
    g_autoptr(Mirror) mirror = mirror_open(request->repo->name, error);
    g_autoptr(GPtrArray) refs = mirror != NULL ? submitted_refs(mirror, request, error) : NULL;
    g_autoptr(Conversion) conversion =
        refs != NULL ? conversion_read(request->repo->path, mirror_folder(mirror), error) : NULL;

    if (conversion == NULL)
        return NULL;

    g_autoptr(Protection) protection = protection_new(mirror, request, conversion);
    g_autoptr(GHashTable) submitted = g_hash_table_new(g_str_hash, g_str_equal);
    const ChainBuilder builder = { mirror, protection, conversion, submitted };
    pb_autofree Chain *chain = pb_new(chain);

    FOR_EACH (MirrorRef, ref, refs)
        g_hash_table_insert(submitted, ref->commit, ref->name);
    pb_set(&chain->onto, request->onto);
    for (gsize i = 0; i < request->n_tasks; i++)
        if (!add_task(&builder, chain, request->tasks[i], error))
            return NULL;
    return protection_check(protection, error) ? g_steal_pointer(&chain) : NULL;
}

const JobKind chain_job = { "chain", PB_TYPE(chain_request), PB_TYPE(chain), .run = build_chain };
