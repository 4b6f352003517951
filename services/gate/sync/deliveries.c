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
 * A merge that was reset away is only in the target's reflog, so the base follows that too.
 */
#include "sync/deliveries.h"

#include "base/clock.h"
#include "base/list.h"
#include "git/command.h"
#include "git/merge.h"
#include "git/source.h"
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

/* `commits` are those of the base that are to stay, oldest first. */
static char *
reapply_all(Mirror *mirror, const GPtrArray *commits, const char *from, const char *to,
            Synced *synced, GError **error)
{
    g_autofree char *tip = g_strdup(to);

    FOR_EACH (char, commit, commits)
        if (!mirror_contains(mirror, to, commit) &&
            !reapply(mirror, commit, from, &tip, synced, error))
            return NULL;
    return g_steal_pointer(&tip);
}

static char *
rebuild(Mirror *mirror, const char *old_tip, const char *from, const char *to, Synced *synced,
        GError **error)
{
    g_autoptr(GPtrArray) commits = mirror_range(mirror, from, old_tip, TRUE, error);

    return commits != NULL ? reapply_all(mirror, commits, from, to, synced, error) : NULL;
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

/* Where the user's target has been since the base last changed, newest first. */
static GStrv
read_reflog(const LockedMirror *locked, const MirrorRef *base, GError **error)
{
    if (source_is_remote(locked->repo))
        return g_new0(char *, 1);

    g_autofree char *ref = g_strconcat("refs/heads/", locked->repo->target, NULL);
    g_autofree char *since =
        g_strdup_printf("--max-age=%" G_GINT64_FORMAT, base->committed_at / SECOND_MS);
    g_autofree char *lines = gitcmd_read(
        locked->repo->path, ARGV("rev-list", "--walk-reflogs", since, ref, "--"), error);

    return lines != NULL ? g_strsplit(lines, "\n", -1) : NULL;
}

static gboolean
fetch_if_new(const LockedMirror *locked, const char *commit, GError **error)
{
    g_autofree char *tree = mirror_tree(locked->mirror, commit);

    return tree != NULL || locked_mirror_fetch(locked, commit, error);
}

/* Whether `commit` of the user's had any of the deliveries that `base` has beyond `from`. */
static gboolean
find_whether_any_taken(const LockedMirror *locked, const char *from, const char *base,
                       const char *commit, gboolean *out_taken, GError **error)
{
    Mirror *mirror = locked->mirror;
    g_autoptr(GPtrArray) own =
        fetch_if_new(locked, commit, error) ? mirror_range(mirror, from, base, TRUE, error) : NULL;

    *out_taken = FALSE;
    for (guint i = 0; own != NULL && i < own->len && !*out_taken; i++) {
        g_autofree char *message = mirror_message(mirror, own->pdata[i]);
        g_autofree char *task = receipt_delivery(message);
        g_autofree char *parent = mirror_parent(mirror, own->pdata[i], 0);

        if (task == NULL || parent == NULL)
            continue;
        *out_taken = mirror_contains(mirror, commit, own->pdata[i]);
        if (!*out_taken &&
            !find_whether_taken(mirror, parent, own->pdata[i], commit, out_taken, error))
            return FALSE;
    }
    return own != NULL;
}

/* As follow_in_steps(), by way of each commit with delivered work that the target has dropped. */
static char *
follow_reflog(const LockedMirror *locked, const MirrorRef *base, const char *from, const char *to,
              Synced *synced, GError **error)
{
    g_auto(GStrv) reflog = read_reflog(locked, base, error);
    g_autofree char *tip = g_strdup(base->commit);

    if (reflog == NULL)
        return NULL;
    for (guint i = g_strv_length(reflog); i-- > 0;) {
        gboolean was_taken = FALSE;

        if (!mirror_contains(locked->mirror, to, reflog[i]) &&
            !find_whether_any_taken(locked, from, tip, reflog[i], &was_taken, error))
            return NULL;
        if (!was_taken)
            continue;

        g_autofree char *before = tip;

        if ((tip = follow_in_steps(locked->mirror, before, from, reflog[i], synced, error)) == NULL)
            return NULL;
        from = reflog[i];
    }
    return g_str_equal(from, to) ? g_steal_pointer(&tip)
                                 : follow_in_steps(locked->mirror, tip, from, to, synced, error);
}

/* A base with nothing beyond the target is removed. */
static gboolean
move_base(const LockedMirror *locked, Mode mode, const char *old_tip, const char *tip,
          const char *target, GError **error)
{
    if (g_str_equal(tip, target))
        return mirror_set_ref(locked->mirror, mirror_branch_ref(mode), NULL, error);
    return g_str_equal(tip, old_tip) ||
           (locked_mirror_pack(locked, old_tip, tip, error) &&
            mirror_set_ref(locked->mirror, mirror_branch_ref(mode), tip, error));
}

gboolean
deliveries_follow_target(const LockedMirror *locked, Mode mode, const char *from, const char *to,
                         Synced *synced, GError **error)
{
    g_autoptr(GPtrArray) bases = mirror_refs(locked->mirror, mirror_branch_ref(mode), error);

    if (bases == NULL || bases->len == 0)
        return bases != NULL;

    const MirrorRef *base = bases->pdata[0];
    g_autofree char *tip = follow_reflog(locked, base, from, to, synced, error);

    return tip != NULL && move_base(locked, mode, base->commit, tip, to, error);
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

/* Whether the delivery would apply cleanly to `commit`. If it conflicts, it was built upon. */
static gboolean
find_whether_lacks(Mirror *mirror, const char *commit, const char *delivery, gboolean *out_lacks,
                   GError **error)
{
    g_autofree char *parent = mirror_parent(mirror, delivery, 0);
    g_auto(MergeResult) merge = { 0 };

    if (!merge_change(mirror, commit, parent, delivery, &merge, error))
        return FALSE;
    *out_lacks = merge.tree != NULL && !same_tree(mirror, commit, merge.tree);
    return TRUE;
}

/* Takes out of `commits` the deliveries that the branch had at `handed`, and lacks `now`. */
static gboolean
remove_taken_out(Mirror *mirror, const char *handed, const char *now, GPtrArray *commits,
                 Synced *synced, GError **error)
{
    for (guint i = commits->len; i-- > 0;) {
        g_autofree char *message = mirror_message(mirror, commits->pdata[i]);
        g_autofree char *task = receipt_delivery(message);
        gboolean lacks = FALSE, lacked = FALSE;

        if ((task != NULL && !find_whether_lacks(mirror, now, commits->pdata[i], &lacks, error)) ||
            (lacks && !find_whether_lacks(mirror, handed, commits->pdata[i], &lacked, error)))
            return FALSE;
        if (!lacks || lacked)
            continue;
        pb_append(synced, notices,
                  g_strdup_printf("you took %s out of the night's branch, so later tasks build "
                                  "without it",
                                  task));
        g_ptr_array_remove_index(commits, i);
    }
    return TRUE;
}

/* The base's new tip, after the user has moved the branch from `handed` to `now`. */
static char *
follow_users_branch(const LockedMirror *locked, const char *base, const char *handed,
                    const char *now, Synced *synced, GError **error)
{
    Mirror *mirror = locked->mirror;
    g_autofree char *target = locked_mirror_tip(locked, MODE__MERGE);
    g_autoptr(GPtrArray) commits =
        fetch_if_new(locked, now, error) ? mirror_range(mirror, target, base, TRUE, error) : NULL;
    const guint count = commits != NULL ? commits->len : 0;

    if (commits == NULL || !remove_taken_out(mirror, handed, now, commits, synced, error))
        return NULL;
    if (commits->len == count)
        return g_strdup(base);
    /* A branch that was only wound back keeps its receipts. */
    if (mirror_contains(mirror, base, now) && mirror_contains(mirror, now, target))
        return g_strdup(now);
    return reapply_all(mirror, commits, target, target, synced, error);
}

static gboolean
follow_if_moved(const LockedMirror *locked, const char *base, const char *branch, const char *now,
                Synced *synced, GError **error)
{
    g_autofree char *ref = g_strconcat(USER_BRANCH_REFS, branch, NULL);
    g_autofree char *handed = mirror_resolve(locked->mirror, ref);
    g_autofree char *intent = g_strconcat(INTENT_REFS, now, NULL);
    g_autofree char *ours = mirror_resolve(locked->mirror, intent);

    /* It is ahead by a commit of ours if a delivery was cut off. */
    if (g_str_equal(handed, now) || (ours != NULL && mirror_contains(locked->mirror, now, handed)))
        return TRUE;

    g_autofree char *target = locked_mirror_tip(locked, MODE__MERGE);
    g_autofree char *tip = follow_users_branch(locked, base, handed, now, synced, error);

    return tip != NULL && move_base(locked, MODE__BRANCH, base, tip, target, error);
}

gboolean
deliveries_follow_branch(const LockedMirror *locked, Synced *synced, GError **error)
{
    g_autofree char *base = mirror_resolve(locked->mirror, mirror_branch_ref(MODE__BRANCH));
    g_autofree char *branch = base != NULL ? deliveries_branch(locked) : NULL;

    if (branch == NULL || locked->repo->path == NULL)
        return TRUE;

    g_autofree char *name = g_strconcat("refs/heads/", branch, NULL);
    g_autofree char *now =
        gitcmd_read(locked->repo->path,
                    ARGV("for-each-ref", "--count=1", "--format=%(objectname)", name), error);

    if (now == NULL || *now != '\0')
        return now != NULL && follow_if_moved(locked, base, branch, now, synced, error);
    pb_append(synced, notices,
              g_strdup_printf("%s was deleted, so later tasks build on the target alone", branch));
    return mirror_set_ref(locked->mirror, mirror_branch_ref(MODE__BRANCH), NULL, error) &&
           forget_branches(locked, "", error);
}
