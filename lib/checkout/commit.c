/*
 * The files are swapped, then the index is replaced, and last the branch moves, if it is still at
 * the old tip. That move decides: before it, anything that goes wrong undoes the rest, and after it
 * nothing is left to do. A plan without a branch is decided by its last swap.
 *
 * The index comes before the branch, as in git's own merge. A `git commit` that saw the new branch
 * with the old index would silently take the change out again.
 */
#include "checkout/commit.h"

#include "base/error.h"
#include "base/list.h"
#include "base/pb.h"
#include "base/text.h"
#include "checkout/checkout.h"
#include "checkout/git_locks.h"
#include "checkout/stage.h"
#include "checkout/swap.h"
#include "git/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define PATHS_NAMED 5
#define PATH_WIDTH 200

static gboolean
moves_branch(const WritePlan *plan)
{
    return *plan->ref != '\0';
}

static gboolean
is_going_well(const WriteResult *result)
{
    return result->outcome == WRITE_RESULT__OUTCOME__DONE;
}

static void
stop(WriteResult *result, WriteResult__Outcome outcome, const char *reason)
{
    result->outcome = outcome;
    pb_set(&result->reason, reason);
}

/* Our index lock keeps most of the user's git out. This looks for the rest. */
static void
check_undisturbed(const WritePlan *plan, WriteResult *result)
{
    if (!moves_branch(plan))
        return;

    g_autofree char *head = checkout_read_head(plan->git_dir);
    const char *operation = checkout_long_operation(plan->git_dir);

    if (operation != NULL || !git_locks_own_index(plan->git_dir) || !g_str_equal(head, plan->head))
        stop(result, WRITE_RESULT__OUTCOME__OVERTAKEN, text_or(operation, "a git command"));
}

/* An index that is no longer in the journal was installed before a crash. */
static gboolean
install_index(const WriteJournal *journal, const WritePlan *plan, const char *name, GError **error)
{
    g_autofree char *from = write_journal_path(journal, name);
    g_autofree char *to = g_build_filename(plan->git_dir, "index", NULL);
    g_auto(Fd) file = open(from, O_RDONLY | O_CLOEXEC);

    return (file < 0 && errno == ENOENT) || (fsync(file) == 0 && rename(from, to) == 0) ||
           fail_errno(error, "cannot write %s", to);
}

/* Records the new files' times. Without it they are only slower to compare, so it may fail. */
static void
refresh_index(const WriteJournal *journal, const WritePlan *plan)
{
    g_autofree char *index =
        g_strconcat("GIT_INDEX_FILE=", journal->folder, "/" STAGE_NEW_INDEX, NULL);
    const ProcessSpec spec = {
        .argv = ARGV("update-index", "-q", "--ignore-submodules", "--refresh"),
        .cwd = plan->worktree,
        .env = ARGV(index),
    };
    g_auto(ProcessResult) result = { 0 };

    if (moves_branch(plan) && write_journal_has(journal, STAGE_NEW_INDEX))
        gitcmd_run(&spec, &result, NULL);
}

/* The user may have committed on top since. */
static gboolean
find_whether_moved(const WritePlan *plan, gboolean *out_moved, GError **error)
{
    const ProcessSpec spec = { .argv = ARGV("merge-base", "--is-ancestor", plan->tip, plan->ref),
                               .cwd = plan->worktree };
    g_auto(ProcessResult) result = { 0 };

    if (!gitcmd_run_to_end(&spec, &result, error))
        return FALSE;
    *out_moved = result.status == 0;
    return TRUE;
}

static gboolean
move_branch(const WriteJournal *journal, const WritePlan *plan, WriteResult *result, GError **error)
{
    const ProcessSpec spec = {
        .argv = ARGV("-c", "core.fsync=reference", "update-ref", "-m", "nightshift: Fast-forward",
                     plan->ref, plan->tip, plan->old_tip),
        .cwd = plan->worktree,
        .death_signal = SIGTERM, /* On this, git removes its locks. */
    };
    g_auto(ProcessResult) moved = { 0 };

    if (!git_locks_expect_ref(journal, plan->ref, plan->tip, plan->git_dir, error) ||
        !install_index(journal, plan, STAGE_NEW_INDEX, error) || !gitcmd_run(&spec, &moved, error))
        return FALSE;
    if (moved.status == 0)
        return TRUE;

    g_autofree char *complaint = text_one_line(moved.err, 500);

    if (gitcmd_was_killed(&moved))
        git_locks_release_ref(journal);
    if (moved.status > 128 || error_tells_of_full_disk(complaint))
        return fail(error, ERROR_FAILED, "git cannot move %s: %s", plan->ref,
                    text_or(complaint, "it was killed"));
    if (strstr(complaint, "File exists") != NULL || strstr(complaint, "but expected") != NULL)
        stop(result, WRITE_RESULT__OUTCOME__OVERTAKEN, "a git command");
    else
        stop(result, WRITE_RESULT__OUTCOME__REFUSED, complaint);
    return TRUE;
}

static gboolean
swap_files(const WriteJournal *journal, const WritePlan *plan, WriteResult *result, GError **error)
{
    g_autoptr(GPtrArray) edited = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) cause = NULL;

    if (!swap_forward(journal, plan, edited, &cause)) {
        stop(result, WRITE_RESULT__OUTCOME__REFUSED, cause->message);
        return !error_tells_of_full_disk(cause->message) ||
               fail(error, ERROR_FAILED, "%s", cause->message);
    }
    if (edited->len == 0) {
        refresh_index(journal, plan);
        swap_find_late_edits(journal, plan, edited);
    }
    FOR_EACH (char, path, edited) {
        result->outcome = WRITE_RESULT__OUTCOME__EDITED;
        pb_append(result, paths, g_strdup(path));
    }
    return TRUE;
}

static gboolean
go_forward(const WriteJournal *journal, const WritePlan *plan, WriteResult *result, GError **error)
{
    check_undisturbed(plan, result);
    if (is_going_well(result) && !swap_files(journal, plan, result, error))
        return FALSE;
    check_undisturbed(plan, result);
    return !is_going_well(result) || !moves_branch(plan) ||
           move_branch(journal, plan, result, error);
}

/* With our lock gone, the user may have staged or committed some of our files. Those are theirs. */
static GHashTable *
find_adopted(const WritePlan *plan, GError **error)
{
    const ProcessSpec spec = {
        .argv = ARGV("diff-index", "--cached", "--name-only", "-z", plan->old_tip, "--"),
        .cwd = plan->worktree,
    };
    g_auto(ProcessResult) staged = { 0 };

    if (!gitcmd_run_to_end(&spec, &staged, error))
        return NULL;

    GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (const char *at = staged.out; at < staged.out + staged.out_size; at += strlen(at) + 1)
        g_hash_table_add(paths, g_strdup(at));
    return paths;
}

static void
add_notice(WriteResult *result, const char *before, const GPtrArray *paths, const char *after)
{
    g_autofree char *some = text_join_some(paths, PATHS_NAMED, PATH_WIDTH);

    if (paths->len > 0)
        pb_append(result, notices, g_strconcat(before, some, after, NULL));
}

static gboolean
go_back(const WriteJournal *journal, const WritePlan *plan, WriteResult *result, GError **error)
{
    const gboolean holds_index = moves_branch(plan) && git_locks_own_index(plan->git_dir);
    g_autoptr(GHashTable) adopted = NULL;
    g_autoptr(GPtrArray) left = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *after = g_strdup_printf(
        " during %s, which was undone. Your version is kept, and may hold part of it", plan->what);

    if (moves_branch(plan) && !holds_index && (adopted = find_adopted(plan, error)) == NULL)
        return FALSE;
    if (holds_index && git_locks_expects_ref(journal) &&
        !install_index(journal, plan, STAGE_OLD_INDEX, error))
        return FALSE;
    if (!swap_back(journal, plan, adopted, left, error))
        return FALSE;
    add_notice(result, "you changed ", left, after);
    return TRUE;
}

/* Once an undo has put the old index back, the new one is gone, and there is no way forward. */
static gboolean
is_being_undone(const WriteJournal *journal, const WritePlan *plan)
{
    return moves_branch(plan) && !write_journal_has(journal, STAGE_OLD_INDEX);
}

gboolean
commit_plan(const WriteJournal *journal, const WritePlan *plan, WriteResult *result,
            gboolean *out_is_settled, GError **error)
{
    g_autoptr(GPtrArray) saved = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) cause = NULL;
    gboolean is_done = FALSE;

    if (git_locks_expects_ref(journal) && !find_whether_moved(plan, &is_done, error))
        return FALSE;
    if (!is_done && is_being_undone(journal, plan))
        stop(result, WRITE_RESULT__OUTCOME__OVERTAKEN, "a git command");
    else if (!is_done)
        is_done = go_forward(journal, plan, result, &cause) && is_going_well(result);
    /* A git that failed may have moved the branch all the same. */
    if (!is_done && git_locks_expects_ref(journal) && !find_whether_moved(plan, &is_done, error))
        return FALSE;
    if ((!is_done && !go_back(journal, plan, result, error)) ||
        !swap_rescue(journal, plan, saved, error))
        return FALSE;
    swap_tidy_folders(plan, is_done);
    add_notice(result, "an edit of yours came just as its file was replaced; it is in ", saved, "");
    *out_is_settled = TRUE;
    if (is_done)
        result->outcome = WRITE_RESULT__OUTCOME__DONE;
    return is_done || cause == NULL || fail(error, ERROR_FAILED, "%s", cause->message);
}
