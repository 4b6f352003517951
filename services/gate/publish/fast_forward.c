/*
 * Moves a branch in the user's own repository. lib/checkout does the writing; this file says what
 * to write, and turns the result into an outcome:
 *
 *   the writer was killed, or the disk is full   an error: the same intent is tried again
 *   the user's git is at work, or won a race     USER_BUSY: the same intent waits
 *   the branch is no longer at the old tip       MOVED: the batch is tested again
 *   particular files are in the way              COLLIDED: their tasks wait for the user
 *   anything else                                REFUSED
 *
 * A failure that will not clear by itself ends the intent, so that the user can cancel its tasks.
 */
#include "publish/fast_forward.h"

#include "base/error.h"
#include "base/text.h"
#include "checkout/write.h"
#include "publish/collisions.h"

#define MOST_BRANCHES_A_NIGHT 50
#define TASKS_NAMED 3

typedef struct {
    const LockedMirror *locked;
    const Intent *intent;
} BranchMove;

static char *
describe(const Intent *intent)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new();

    for (gsize i = 0; i < intent->n_links; i++)
        g_ptr_array_add(ids, intent->links[i]->task);

    g_autofree char *some = text_join_some(ids, TASKS_NAMED, 100);

    return g_strconcat("the landing of ", some, NULL);
}

static gboolean
write_target(const WriteJournal *journal, gconstpointer data, WriteResult *result, GError **error)
{
    const BranchMove *move = data;
    const RepoConfig *repo = move->locked->repo;
    const char *old_tip = move->intent->old_tip, *tip = intent_tip(move->intent);
    g_autoptr(Checkout) checkout = checkout_find(repo, error);
    g_autofree char *what = describe(move->intent);

    if (checkout == NULL)
        return FALSE;
    /* Require the exact tip: if the user dropped a commit, a fast-forward would bring it back. */
    if (!g_str_equal(checkout->tip, old_tip))
        return TRUE;
    /* If it was only moved, its files would be left behind the branch. */
    if (checkout->lost_worktree != NULL)
        return fail(error, ERROR_INVALID,
                    "%s is checked out in %s, which is moved or gone: run `git worktree repair` in "
                    "its new place, or `git worktree prune` if you deleted it",
                    repo->target, checkout->lost_worktree);

    const char *operation = checkout_operation(checkout);

    if (operation == NULL &&
        !(locked_mirror_send(move->locked, journal, old_tip, tip, error) &&
          (checkout->worktree != NULL
               ? write_fast_forward(journal, checkout, tip, what, result, error)
               : write_branch(journal, repo->path, checkout->ref, tip, result, error))))
        return FALSE;
    if (operation != NULL || result->outcome == WRITE_RESULT__OUTCOME__OVERTAKEN) {
        result->outcome = WRITE_RESULT__OUTCOME__OVERTAKEN;
        pb_setf(&result->reason, "waiting to land: %s is under way in %s",
                text_or(operation, result->reason), text_or(checkout->worktree, checkout->common));
    }
    return TRUE;
}

static WriteResult *
run(const LockedMirror *locked, const Intent *intent, WriteFunc func, Published *published,
    GError **error)
{
    WriteResult *result = locked_mirror_write(locked, func, &(BranchMove){ locked, intent }, error);

    for (gsize i = 0; result != NULL && i < result->n_notices; i++)
        pb_append(published, notices, g_strdup(result->notices[i]));
    return result;
}

static gboolean
find_collisions(const LockedMirror *locked, const Intent *intent, const WriteResult *result,
                Published *published, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_autofree char *reason =
        g_strdup_printf("git cannot move %s: %s", locked->repo->target, result->reason);

    for (gsize i = 0; i < result->n_paths; i++)
        g_ptr_array_add(paths, result->paths[i]);
    if (!collisions_blame_paths(locked, intent, paths, published, error) ||
        (published->n_collisions == 0 &&
         !collisions_blame_named(locked, intent, result->reason, reason, published, error)))
        return FALSE;
    if (published->n_collisions == 0) {
        published->outcome = PUBLISHED__OUTCOME__REFUSED;
        pb_set(&published->reason, reason);
    }
    return TRUE;
}

/* After DONE the outcome stays at MOVED, until the caller reads from git what has happened. */
gboolean
fast_forward_target(const LockedMirror *locked, const Intent *intent, Published *published,
                    GError **error)
{
    pb_autofree WriteResult *result = run(locked, intent, write_target, published, error);

    if (result == NULL)
        return FALSE;
    if (result->outcome == WRITE_RESULT__OUTCOME__OVERTAKEN) {
        published->outcome = PUBLISHED__OUTCOME__USER_BUSY;
        pb_set(&published->reason, result->reason);
        return TRUE;
    }
    return result->outcome == WRITE_RESULT__OUTCOME__DONE ||
           find_collisions(locked, intent, result, published, error);
}

static gboolean
write_night_branch(const WriteJournal *journal, gconstpointer data, WriteResult *result,
                   GError **error)
{
    const BranchMove *move = data;
    const char *date = move->intent->date, *tip = intent_tip(move->intent);
    g_autofree char *target = locked_mirror_tip(move->locked, MODE__MERGE);

    if (!locked_mirror_send(move->locked, journal, target, tip, error))
        return FALSE;
    for (guint number = 1; number <= MOST_BRANCHES_A_NIGHT; number++) {
        g_autofree char *ref = number > 1
                                   ? g_strdup_printf("refs/heads/nightshift/%s-%u", date, number)
                                   : g_strdup_printf("refs/heads/nightshift/%s", date);

        pb_set(&result->branch, ref + strlen("refs/heads/"));
        if (!write_branch(journal, move->locked->repo->path, ref, tip, result, error))
            return FALSE;
        if (result->outcome != WRITE_RESULT__OUTCOME__OVERTAKEN)
            break;
    }
    return TRUE;
}

gboolean
fast_forward_branch(const LockedMirror *locked, const Intent *intent, Published *published,
                    GError **error)
{
    pb_autofree WriteResult *result = run(locked, intent, write_night_branch, published, error);

    if (result == NULL)
        return FALSE;
    if (result->outcome == WRITE_RESULT__OUTCOME__DONE) {
        pb_set(&published->branch, result->branch);
        return TRUE;
    }
    published->outcome = PUBLISHED__OUTCOME__REFUSED;
    pb_setf(&published->reason, "cannot make a branch for the night's work: %s", result->reason);
    return TRUE;
}
