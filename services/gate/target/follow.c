#include "target/follow.h"

#include "base/list.h"
#include "git/command.h"
#include "receipt/receipt.h"
#include "target/merge.h"

#define HANDED "refs/handed/"

static gboolean
same_tree(Mirror *mirror, const char *commit, const char *tree)
{
    g_autofree char *own = mirror_tree(mirror, commit);

    return g_strcmp0(own, tree) == 0;
}

/* Makes one delivery again on `*tip`, as a plain commit: its receipt was for another tree. */
static gboolean
carry(Mirror *mirror, const char *commit, char **tip, Synced *synced, GError **error)
{
    g_autofree char *message = mirror_message(mirror, commit);
    g_autofree char *task = receipt_delivery(message);
    g_autofree char *parent = mirror_parent(mirror, commit, 0);
    g_auto(Merge) merge = { 0 };

    if (task == NULL || parent == NULL)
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

    g_autofree char *again = receipt_carried(message, task);
    g_autofree char *before = *tip;

    *tip = mirror_commit(mirror, merge.tree, ARGV(before), again, error);
    return *tip != NULL;
}

static char *
rebuild(Mirror *mirror, const char *line, const char *from, const char *to, Synced *synced,
        GError **error)
{
    g_autoptr(GPtrArray) commits = mirror_range(mirror, from, line, TRUE, error);
    g_autofree char *tip = g_strdup(to);

    if (commits == NULL)
        return NULL;
    FOR_EACH (char, commit, commits)
        if (!mirror_contains(mirror, to, commit) && !carry(mirror, commit, &tip, synced, error))
            return NULL;
    return g_steal_pointer(&tip);
}

/* A merge keeps the receipts, but would bring back history that the target has dropped. */
static char *
moved_line(Mirror *mirror, const char *line, const char *from, const char *to, Synced *synced,
           GError **error)
{
    g_auto(Merge) merge = { 0 };

    if (mirror_contains(mirror, to, from) && !merge_commits(mirror, line, to, &merge, error))
        return NULL;
    if (merge.tree == NULL)
        return rebuild(mirror, line, from, to, synced, error);
    if (same_tree(mirror, to, merge.tree))
        return g_strdup(to);
    return mirror_commit(mirror, merge.tree, ARGV(line, to), "Follow the target\n", error);
}

static gboolean
follow_line(const Held *held, Mode mode, const char *from, const char *to, Synced *synced,
            GError **error)
{
    g_autofree char *line = mirror_resolve(held->mirror, mirror_branch_ref(mode));

    if (line == NULL)
        return TRUE;

    g_autofree char *tip = moved_line(held->mirror, line, from, to, synced, error);

    if (tip == NULL)
        return FALSE;
    if (g_str_equal(tip, to)) /* The user has taken all of it. */
        return mirror_set_ref(held->mirror, mirror_branch_ref(mode), NULL, error);
    return held_keep(held, line, tip, error) &&
           mirror_set_ref(held->mirror, mirror_branch_ref(mode), tip, error);
}

gboolean
follow_target(const Held *held, const char *from, const char *to, Synced *synced, GError **error)
{
    return follow_line(held, MODE__DIFF, from, to, synced, error) &&
           follow_line(held, MODE__BRANCH, from, to, synced, error);
}

static gboolean
forget_branches(const Held *held, const char *but, GError **error)
{
    g_autoptr(GPtrArray) refs = mirror_refs(held->mirror, HANDED, error);

    if (refs == NULL)
        return FALSE;
    FOR_EACH (MirrorRef, ref, refs)
        if (!g_str_equal(ref->name, but) && !mirror_set_ref(held->mirror, ref->name, NULL, error))
            return FALSE;
    return TRUE;
}

gboolean
follow_note_branch(const Held *held, const char *branch, const char *tip, GError **error)
{
    g_autofree char *ref = g_strconcat(HANDED, branch, NULL);

    return mirror_set_ref(held->mirror, ref, tip, error) && forget_branches(held, ref, error);
}

char *
follow_noted_branch(const Held *held)
{
    g_autoptr(GPtrArray) refs = mirror_refs(held->mirror, HANDED, NULL);

    if (refs == NULL || refs->len == 0)
        return NULL;
    return g_strdup(((MirrorRef *)refs->pdata[refs->len - 1])->name + strlen(HANDED));
}

gboolean
follow_branch(const Held *held, Synced *synced, GError **error)
{
    g_autofree char *line = mirror_resolve(held->mirror, mirror_branch_ref(MODE__BRANCH));
    g_autofree char *branch = line != NULL ? follow_noted_branch(held) : NULL;

    if (branch == NULL || held->repo->path == NULL)
        return TRUE;

    g_autofree char *name = g_strconcat("refs/heads/", branch, NULL);
    g_autofree char *found = gitcmd_read(held->repo->path, ARGV("for-each-ref", name), error);

    if (found == NULL || *found != '\0')
        return found != NULL;
    pb_append(synced, notices,
              g_strdup_printf("%s was deleted, so later tasks build on the target alone", branch));
    return mirror_set_ref(held->mirror, mirror_branch_ref(MODE__BRANCH), NULL, error) &&
           forget_branches(held, "", error);
}
