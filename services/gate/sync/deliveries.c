/*
 * Keeps the `diff` and `branch` base branches on top of the user's target.
 *
 * When the target gains commits, they are merged into the base, which keeps the receipts valid. If
 * that conflicts, or the target has dropped commits, the base is rebuilt instead: each delivery is
 * applied again to the new target, and one that conflicts is left out. A base with nothing beyond
 * the target is removed.
 *
 * Once the target has had a delivery, even as a squash, it alone decides whether that work stays.
 * So the base is merged with each new commit that touches delivered files, and not only with the
 * last. Otherwise a squash and its revert would cancel out unseen, and the work would come back.
 */
#include "sync/deliveries.h"

#include "base/list.h"
#include "git/command.h"
#include "git/merge.h"
#include "receipt/receipt.h"

#define USER_BRANCH_REFS "refs/handed/"

static gboolean
same_tree(Mirror *mirror, const char *commit, const char *tree)
{
    g_autofree char *own = mirror_tree(mirror, commit);

    return g_strcmp0(own, tree) == 0;
}

static gboolean
has_any_path(const GPtrArray *changes, GHashTable *paths)
{
    FOR_EACH (MirrorChange, change, changes)
        if (g_hash_table_contains(paths, change->path))
            return TRUE;
    return FALSE;
}

/* The target's commits up to `to` that `work` lacks, and that touch what it changes on `onto`. */
static GPtrArray *
commits_touching(Mirror *mirror, const char *onto, const char *work, const char *to, GError **error)
{
    g_autoptr(GPtrArray) delivered = mirror_changes(mirror, onto, work, error);
    g_autoptr(GPtrArray) commits = delivered ? mirror_range(mirror, work, to, TRUE, error) : NULL;
    g_autoptr(GPtrArray) touching = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
    const char *before = onto;

    if (commits == NULL)
        return NULL;
    FOR_EACH (MirrorChange, change, delivered)
        g_hash_table_add(paths, change->path);
    FOR_EACH (char, commit, commits) {
        g_autoptr(GPtrArray) changes = mirror_changes(mirror, before, commit, error);

        if (changes == NULL)
            return NULL;
        if (has_any_path(changes, paths))
            g_ptr_array_add(touching, g_strdup(commit));
        before = commit;
    }
    return g_steal_pointer(&touching);
}

/* Whether `target`, or an earlier commit of it, had the change of this delivery. */
static gboolean
find_whether_taken(Mirror *mirror, const char *parent, const char *delivery, const char *target,
                   gboolean *out_taken, GError **error)
{
    g_autoptr(GPtrArray) commits = commits_touching(mirror, parent, delivery, target, error);

    *out_taken = FALSE;
    for (guint i = 0; commits != NULL && i < commits->len && !*out_taken; i++) {
        g_auto(MergeResult) merge = { 0 };

        if (!merge_change(mirror, commits->pdata[i], parent, delivery, &merge, error))
            return FALSE;
        *out_taken = merge.tree != NULL && same_tree(mirror, commits->pdata[i], merge.tree);
    }
    return commits != NULL;
}

/* Applies one delivery to `*tip`. The new commit has no receipt, since its tree was not tested. */
static gboolean
reapply(Mirror *mirror, const char *commit, const char *old_target, char **tip, Synced *synced,
        GError **error)
{
    g_autofree char *message = mirror_message(mirror, commit);
    g_autofree char *task = receipt_delivery(message);
    g_autofree char *parent = mirror_parent(mirror, commit, 0);
    g_auto(MergeResult) merge = { 0 };
    gboolean was_taken;

    if (task == NULL || parent == NULL)
        return TRUE;
    if (!find_whether_taken(mirror, parent, commit, old_target, &was_taken, error))
        return FALSE;
    if (was_taken)
        return TRUE;
    if (!merge_change(mirror, *tip, parent, commit, &merge, error))
        return FALSE;
    if (merge.tree == NULL)
        pb_append(synced, notices,
                  g_strdup_printf("the target has changed the same lines as the delivered task %s, "
                                  "so later tasks build on the target's",
                                  task));
    if (merge.tree == NULL || same_tree(mirror, *tip, merge.tree))
        return TRUE;

    g_autofree char *new_message = receipt_carried(message, task);
    g_autofree char *before = *tip;

    *tip = mirror_commit(mirror, merge.tree, ARGV(before), new_message, error);
    return *tip != NULL;
}

static char *
rebuild(Mirror *mirror, const char *old_tip, const char *from, const char *to, Synced *synced,
        GError **error)
{
    g_autoptr(GPtrArray) commits = mirror_range(mirror, from, old_tip, TRUE, error);
    g_autofree char *tip = g_strdup(to);

    if (commits == NULL)
        return NULL;
    FOR_EACH (char, commit, commits)
        if (!mirror_contains(mirror, to, commit) &&
            !reapply(mirror, commit, from, &tip, synced, error))
            return NULL;
    return g_steal_pointer(&tip);
}

/* The base's new tip, after the target has moved from `from` to `to`. */
static char *
updated_tip(Mirror *mirror, const char *old_tip, const char *from, const char *to, Synced *synced,
            GError **error)
{
    g_auto(MergeResult) merge = { 0 };

    if (mirror_contains(mirror, to, from) && !merge_commits(mirror, old_tip, to, &merge, error))
        return NULL;
    if (merge.tree == NULL)
        return rebuild(mirror, old_tip, from, to, synced, error);
    if (same_tree(mirror, to, merge.tree))
        return g_strdup(to);
    return mirror_commit(mirror, merge.tree, ARGV(old_tip, to), "Follow the target\n", error);
}

/* The same, by way of each commit in between that touches delivered files. */
static char *
follow_in_steps(Mirror *mirror, const char *old_tip, const char *from, const char *to,
                Synced *synced, GError **error)
{
    g_autoptr(GPtrArray) steps = commits_touching(mirror, from, old_tip, to, error);
    g_autofree char *tip = g_strdup(old_tip);

    if (steps == NULL)
        return NULL;
    FOR_EACH (char, step, steps) {
        if (g_str_equal(step, to) || !mirror_contains(mirror, step, from))
            continue;

        g_autofree char *before = tip;

        if ((tip = updated_tip(mirror, before, from, step, synced, error)) == NULL)
            return NULL;
        if (g_str_equal(tip, step))
            return g_strdup(to);
        from = step;
    }
    return updated_tip(mirror, tip, from, to, synced, error);
}

gboolean
deliveries_follow_target(const LockedMirror *locked, Mode mode, const char *from, const char *to,
                         Synced *synced, GError **error)
{
    g_autofree char *old_tip = mirror_resolve(locked->mirror, mirror_branch_ref(mode));

    if (old_tip == NULL)
        return TRUE;

    g_autofree char *tip = follow_in_steps(locked->mirror, old_tip, from, to, synced, error);

    if (tip == NULL)
        return FALSE;
    if (g_str_equal(tip, to)) /* The target now has all the delivered work. */
        return mirror_set_ref(locked->mirror, mirror_branch_ref(mode), NULL, error);
    return locked_mirror_pack(locked, old_tip, tip, error) &&
           mirror_set_ref(locked->mirror, mirror_branch_ref(mode), tip, error);
}

static gboolean
forget_branches(const LockedMirror *locked, const char *except, GError **error)
{
    g_autoptr(GPtrArray) refs = mirror_refs(locked->mirror, USER_BRANCH_REFS, error);

    if (refs == NULL)
        return FALSE;
    FOR_EACH (MirrorRef, ref, refs)
        if (!g_str_equal(ref->name, except) &&
            !mirror_set_ref(locked->mirror, ref->name, NULL, error))
            return FALSE;
    return TRUE;
}

gboolean
deliveries_set_branch(const LockedMirror *locked, const char *branch, const char *tip,
                      GError **error)
{
    g_autofree char *ref = g_strconcat(USER_BRANCH_REFS, branch, NULL);

    return mirror_set_ref(locked->mirror, ref, tip, error) && forget_branches(locked, ref, error);
}

char *
deliveries_branch(const LockedMirror *locked)
{
    g_autoptr(GPtrArray) refs = mirror_refs(locked->mirror, USER_BRANCH_REFS, NULL);

    if (refs == NULL || refs->len == 0)
        return NULL;
    return g_strdup(((MirrorRef *)refs->pdata[refs->len - 1])->name + strlen(USER_BRANCH_REFS));
}

gboolean
deliveries_drop_if_deleted(const LockedMirror *locked, Synced *synced, GError **error)
{
    g_autofree char *old_tip = mirror_resolve(locked->mirror, mirror_branch_ref(MODE__BRANCH));
    g_autofree char *branch = old_tip != NULL ? deliveries_branch(locked) : NULL;

    if (branch == NULL || locked->repo->path == NULL)
        return TRUE;

    g_autofree char *name = g_strconcat("refs/heads/", branch, NULL);
    g_autofree char *found = gitcmd_read(locked->repo->path, ARGV("for-each-ref", name), error);

    if (found == NULL || *found != '\0')
        return found != NULL;
    pb_append(synced, notices,
              g_strdup_printf("%s was deleted, so later tasks build on the target alone", branch));
    return mirror_set_ref(locked->mirror, mirror_branch_ref(MODE__BRANCH), NULL, error) &&
           forget_branches(locked, "", error);
}
