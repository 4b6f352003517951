/*
 * Moves a branch in the user's own repository, without ever losing their uncommitted work.
 *
 * For the target: copy the objects, clean up after a killed attempt (recover.c), check that the
 * branch has not moved and that the user is not in a rebase or the like, look for collisions, and
 * then let git fast-forward. If git fails, its message decides the outcome:
 *
 *   git was killed, or the disk is full    an error: the same intent is tried again
 *   the user is in the middle of something USER_BUSY: the same intent waits
 *   particular files are in the way        COLLIDED: their tasks wait for the user
 *   anything else                          REFUSED
 */
#include "publish/fast_forward.h"

#include "base/error.h"
#include "base/text.h"
#include "git/command.h"
#include "publish/collisions.h"
#include "publish/recover.h"

#define MOST_BRANCHES_A_NIGHT 50

/* Unlike update-ref, this refuses a branch that is checked out, or is being rebased or bisected. */
static gboolean
fetch_into(const char *folder, const char *tip, const char *ref, ProcessResult *out_result,
           GError **error)
{
    g_autofree char *refspec = g_strconcat(tip, ":", ref, NULL);
    const ProcessSpec spec = {
        .argv = ARGV("-c", "core.fsync=reference", "-c", "protocol.file.allow=always", "fetch",
                     "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules",
                     ".", refspec),
        .cwd = folder,
        .env = ARGV("GIT_REFLOG_ACTION=nightshift"),
    };

    return gitcmd_run(&spec, out_result, error);
}

/* Each option overrides a user setting that could lose their files, or run code from a task. */
static gboolean
merge_into(const Checkout *checkout, const char *branch, const char *tip, ProcessResult *out_result,
           GError **error)
{
    g_autofree char *no_options = g_strdup_printf("branch.%s.mergeOptions=", branch);
    const ProcessSpec spec = {
        .argv =
            ARGV("-c", no_options, "-c", "core.fsync=reference", "merge", "--quiet", "--ff-only",
                 "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", tip),
        .cwd = checkout->worktree,
        .env = ARGV("GIT_REFLOG_ACTION=nightshift"),
    };

    return gitcmd_run(&spec, out_result, error);
}

static void
wait_for_user(Published *published, const char *operation, const Checkout *checkout)
{
    published->outcome = PUBLISHED__OUTCOME__USER_BUSY;
    pb_setf(&published->reason, "waiting to land: %s is under way in %s", operation,
            text_or(checkout->worktree, checkout->common));
}

/* Lends the name of the user's operation that git's complaint points to, or NULL. */
static const char *
operation_in(const char *complaint)
{
    if (strstr(complaint, "refusing to fetch") != NULL)
        return "a rebase or bisection of the target";
    if (strstr(complaint, "unmerged") != NULL)
        return "the resolving of conflicts";
    return strstr(complaint, ".lock': File exists") != NULL ? "a git command that holds a lock"
                                                            : NULL;
}

/* Whether git failed through the machine's fault, so that the same intent is to be tried again. */
static gboolean
is_machine_failure(const ProcessResult *result)
{
    return result->status > 128 || gitcmd_was_killed(result) ||
           error_tells_of_full_disk(result->err);
}

/*
 * Undoes what a failed fast-forward wrote, and picks the outcome. A failure that will not clear by
 * itself ends the intent, so that the user can cancel its tasks.
 */
static gboolean
handle_failure(const LockedMirror *locked, const Checkout *checkout, const Intent *intent,
               const ProcessResult *result, Published *published, GError **error)
{
    const char *complaint = result->err, *operation = operation_in(complaint);
    gboolean collided = strstr(complaint, "\nAborting") || strstr(complaint, "Cannot merge");
    gboolean wrote_nothing = collided || (operation && !strstr(complaint, "cannot lock ref"));
    g_autofree char *message = text_one_line(complaint, 500);
    g_autofree char *reason = g_strdup_printf("git cannot move %s: %s", locked->repo->target,
                                              text_or(message, "it was killed"));

    if (is_machine_failure(result))
        return fail(error, ERROR_FAILED, "%s", reason);
    if (!wrote_nothing && !recover_files(locked, checkout, intent, error))
        return FALSE;
    recover_unmark(locked);
    if (operation != NULL) {
        wait_for_user(published, operation, checkout);
        return TRUE;
    }
    if (collided ? !collisions_explain(locked, checkout, intent, complaint, published, error)
                 : !collisions_blame_named(locked, intent, complaint, reason, published, error))
        return FALSE;
    if (published->n_collisions == 0) {
        published->outcome = PUBLISHED__OUTCOME__REFUSED;
        pb_set(&published->reason, reason);
    }
    return TRUE;
}

gboolean
fast_forward_target(const LockedMirror *locked, const Intent *intent, Published *published,
                    GError **error)
{
    const char *tip = intent_tip(intent);
    /* Copy the objects first. It can be slow, and the checks below must be fresh when we move. */
    gboolean sent = locked_mirror_send(locked, intent->old_tip, tip, error);
    g_autoptr(Checkout) checkout = sent ? checkout_find(locked->repo, error) : NULL;
    g_auto(ProcessResult) result = { 0 };

    if (checkout == NULL || !recover_checkout(locked, checkout, intent, error))
        return FALSE;
    /* Require the exact tip: if the user dropped a commit, a fast-forward would bring it back. */
    if (!g_str_equal(checkout->tip, intent->old_tip))
        return TRUE;

    const char *operation = checkout_operation(checkout);

    if (operation != NULL) {
        wait_for_user(published, operation, checkout);
        return TRUE;
    }
    if (checkout->worktree != NULL &&
        !collisions_predict(locked, checkout, intent, published, error))
        return FALSE;
    if (published->n_collisions > 0)
        return TRUE;
    if (!recover_mark(locked, intent, error) ||
        !(checkout->worktree != NULL
              ? merge_into(checkout, locked->repo->target, tip, &result, error)
              : fetch_into(locked->repo->path, tip, checkout->ref, &result, error)))
        return FALSE;
    if (result.status != 0)
        return handle_failure(locked, checkout, intent, &result, published, error);
    recover_unmark(locked);
    return TRUE;
}

gboolean
fast_forward_branch(const LockedMirror *locked, const Intent *intent, Published *published,
                    GError **error)
{
    g_autofree char *target = locked_mirror_tip(locked, MODE__MERGE);
    g_autofree char *message = NULL;

    if (!locked_mirror_send(locked, target, intent_tip(intent), error))
        return FALSE;
    for (guint number = 1; number <= MOST_BRANCHES_A_NIGHT; number++) {
        g_autofree char *ref =
            number > 1 ? g_strdup_printf("refs/heads/nightshift/%s-%u", intent->date, number)
                       : g_strdup_printf("refs/heads/nightshift/%s", intent->date);
        g_auto(ProcessResult) result = { 0 };

        if (!fetch_into(locked->repo->path, intent_tip(intent), ref, &result, error))
            return FALSE;
        if (result.status == 0) {
            pb_set(&published->branch, ref + strlen("refs/heads/"));
            return TRUE;
        }
        g_free(message);
        message = text_one_line(result.err, 500);
        if (is_machine_failure(&result) || gitcmd_remove_ref_lock(result.err, intent_tip(intent)))
            return fail(error, ERROR_FAILED, "git cannot write %s: %s", ref,
                        text_or(message, "it was killed"));
        if (strstr(message, "non-fast-forward") == NULL && operation_in(message) == NULL)
            break;
    }
    published->outcome = PUBLISHED__OUTCOME__REFUSED;
    pb_setf(&published->reason, "cannot make a branch for the night's work: %s", message);
    return TRUE;
}
