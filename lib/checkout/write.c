/* The three kinds of write. Each runs in the writer's process (writer.c). */
#include "checkout/write.h"

#include "base/error.h"
#include "base/pb.h"
#include "base/text.h"
#include "checkout/git_locks.h"
#include "checkout/stage.h"
#include "checkout/writer.h"
#include "git/command.h"

#include <signal.h>

static WritePlan *
plan_new(const WriteJournal *journal, const char *worktree, const char *git_dir, const char *what)
{
    WritePlan *plan = pb_new(write_plan);

    pb_set(&plan->what, what);
    pb_set(&plan->common, journal->common);
    pb_set(&plan->worktree, worktree);
    pb_set(&plan->git_dir, git_dir);
    return plan;
}

static gboolean
commit_if_staged(const WriteJournal *journal, const WritePlan *plan, WriteResult *result,
                 GError **error)
{
    return result->outcome != WRITE_RESULT__OUTCOME__DONE ||
           writer_commit(journal, plan, result, error);
}

static gboolean
overtaken(WriteResult *result, const char *operation)
{
    result->outcome = WRITE_RESULT__OUTCOME__OVERTAKEN;
    pb_set(&result->reason, operation);
    return TRUE;
}

gboolean
write_fast_forward(const WriteJournal *journal, const Checkout *checkout, const char *tip,
                   const char *what, WriteResult *result, GError **error)
{
    pb_autofree WritePlan *plan = plan_new(journal, checkout->worktree, checkout->git_dir, what);
    g_autoptr(GError) cause = NULL;

    if (!git_locks_take_index(journal, checkout->git_dir, &cause))
        return error_is(cause, ERROR_CONFLICT) ? overtaken(result, "a git command")
                                               : fail(error, ERROR_FAILED, "%s", cause->message);
    plan->head = checkout_read_head(checkout->git_dir);
    pb_set(&plan->ref, checkout->ref);
    pb_set(&plan->old_tip, checkout->tip);
    pb_set(&plan->tip, tip);

    /* The user may have committed, switched or begun a rebase just before we had the lock. */
    g_autofree char *expected = g_strconcat(checkout->tip, "\n", checkout->ref, NULL);
    g_autofree char *found = gitcmd_ask(
        checkout->worktree, ARGV("rev-parse", "HEAD", "--symbolic-full-name", "HEAD"), error);
    const char *operation = checkout_long_operation(checkout->git_dir);

    if (found == NULL)
        return FALSE;
    if (operation != NULL || !g_str_equal(found, expected))
        return overtaken(result, text_or(operation, "a git command"));
    return write_journal_make_stage(journal, plan->worktree, error) &&
           stage_fast_forward(journal, plan, result, error) &&
           commit_if_staged(journal, plan, result, error);
}

/*
 * Unlike update-ref, a fetch refuses a branch that is checked out, or is being rebased or bisected.
 */
gboolean
write_branch(const WriteJournal *journal, const char *folder, const char *ref, const char *tip,
             WriteResult *result, GError **error)
{
    g_autofree char *refspec = g_strconcat(tip, ":", ref, NULL);
    const ProcessSpec spec = {
        .argv = ARGV("-c", "core.fsync=reference", "-c", "protocol.file.allow=always", "fetch",
                     "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules",
                     ".", refspec),
        .cwd = folder,
        .env = ARGV("GIT_REFLOG_ACTION=nightshift"),
        .death_signal = SIGTERM,
    };
    g_auto(ProcessResult) fetched = { 0 };

    writer_go_on_to_the_end();
    if (!git_locks_expect_ref(journal, ref, tip, NULL, error) ||
        !gitcmd_run(&spec, &fetched, error))
        return FALSE;

    g_autofree char *complaint = text_one_line(fetched.err, 500);

    if (gitcmd_was_killed(&fetched))
        git_locks_release_ref(journal);
    if (fetched.status > 128 || gitcmd_was_killed(&fetched) || error_tells_of_full_disk(complaint))
        return fail(error, ERROR_FAILED, "git cannot write %s: %s", ref,
                    text_or(complaint, "it was killed"));
    /* A lock that holds our commit is ours, even if no journal is left to say so. */
    if (gitcmd_remove_ref_lock(fetched.err, tip))
        return fail(error, ERROR_FAILED, "a git that was killed had left %s locked", ref);
    if (strstr(complaint, "refusing to fetch") != NULL)
        return overtaken(result, "a rebase or bisection of the target");
    if (strstr(complaint, "non-fast-forward") != NULL || strstr(complaint, "File exists") != NULL ||
        strstr(complaint, "but expected") != NULL)
        return overtaken(result, "a git command");
    result->outcome =
        fetched.status == 0 ? WRITE_RESULT__OUTCOME__DONE : WRITE_RESULT__OUTCOME__REFUSED;
    pb_set(&result->reason, complaint);
    return TRUE;
}

gboolean
write_patch(const WriteJournal *journal, const char *worktree, const GByteArray *patch,
            const char *what, WriteResult *result, GError **error)
{
    g_autofree char *git_dir =
        gitcmd_read(worktree, ARGV("rev-parse", "--absolute-git-dir"), error);
    pb_autofree WritePlan *plan = plan_new(journal, worktree, git_dir, what);

    return git_dir != NULL && write_journal_make_stage(journal, worktree, error) &&
           stage_patch(journal, plan, patch, result, error) &&
           commit_if_staged(journal, plan, result, error);
}
