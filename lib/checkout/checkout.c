#include "checkout/checkout.h"

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "git/command.h"

enum { COMMON, GIT_DIR, IS_BARE, TIP, HEAD, FIELD_COUNT };

/* Looks for another worktree that has the target checked out. */
static gboolean
find_elsewhere(Checkout *checkout, const char *path, GError **error)
{
    g_autofree char *worktree =
        gitcmd_read(path, ARGV("for-each-ref", "--format=%(worktreepath)", checkout->ref), error);

    if (worktree == NULL)
        return FALSE;

    g_autofree char *link = g_build_filename(worktree, ".git", NULL);

    /* A bare repository reports itself as the worktree. */
    if (*worktree == '\0' || g_str_equal(worktree, checkout->common))
        return TRUE;
    if (!g_file_test(link, G_FILE_TEST_EXISTS)) {
        checkout->lost_worktree = g_steal_pointer(&worktree);
        return TRUE;
    }
    checkout->git_dir = gitcmd_read(worktree, ARGV("rev-parse", "--absolute-git-dir"), error);
    checkout->worktree = g_steal_pointer(&worktree);
    return checkout->git_dir != NULL;
}

Checkout *
checkout_find(const RepoConfig *repo, GError **error)
{
    g_autoptr(Checkout) checkout = g_new0(Checkout, 1);
    g_auto(ProcessResult) result = { 0 };

    checkout->ref = g_strconcat("refs/heads/", repo->target, NULL);

    /* Ignore the exit status: it fails if HEAD is unborn, but has printed all we need by then. */
    const ProcessSpec spec = {
        .argv = ARGV("rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir",
                     "--is-bare-repository", checkout->ref, "--symbolic-full-name", "HEAD"),
        .cwd = repo->path,
    };

    if (!gitcmd_run(&spec, &result, error))
        return NULL;

    g_auto(GStrv) fields = g_strsplit(result.out, "\n", -1);
    g_autofree char *complaint = text_one_line(result.err, 300);

    if (g_strv_length(fields) < FIELD_COUNT) {
        fail(error, ERROR_FAILED, "cannot read %s: %s", repo->path, complaint);
        return NULL;
    }
    if (!g_ascii_isxdigit(*fields[TIP])) {
        fail(error, ERROR_INVALID, "%s has no branch %s with a commit on it", repo->path,
             repo->target);
        return NULL;
    }
    checkout->tip = g_strdup(fields[TIP]);
    checkout->common = g_strdup(fields[COMMON]);
    if (g_str_equal(fields[HEAD], checkout->ref) && g_str_equal(fields[IS_BARE], "false")) {
        checkout->worktree = g_strdup(repo->path);
        checkout->git_dir = g_strdup(fields[GIT_DIR]);
    } else if (!find_elsewhere(checkout, repo->path, error)) {
        return NULL;
    }
    return g_steal_pointer(&checkout);
}

void
checkout_free(Checkout *checkout)
{
    g_free(checkout->ref);
    g_free(checkout->tip);
    g_free(checkout->common);
    g_free(checkout->worktree);
    g_free(checkout->git_dir);
    g_free(checkout->lost_worktree);
    g_free(checkout);
}

char *
checkout_common_dir(const char *path, GError **error)
{
    return gitcmd_read(path, ARGV("rev-parse", "--path-format=absolute", "--git-common-dir"),
                       error);
}

char *
checkout_read_head(const char *git_dir)
{
    g_autofree char *path = g_build_filename(git_dir, "HEAD", NULL);
    char *text = files_read(path);

    return text != NULL ? text : g_strdup("");
}

static gboolean
has_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

const char *
checkout_long_operation(const char *git_dir)
{
    static const struct {
        const char *file, *name;
    } markers[] = {
        { "rebase-merge", "a rebase" },  { "rebase-apply", "a rebase or git am" },
        { "MERGE_HEAD", "a merge" },     { "CHERRY_PICK_HEAD", "a cherry-pick" },
        { "REVERT_HEAD", "a revert" },   { "sequencer", "a cherry-pick or revert" },
        { "BISECT_LOG", "a bisection" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(markers); i++)
        if (has_file(git_dir, markers[i].file))
            return markers[i].name;
    return NULL;
}

const char *
checkout_operation(const Checkout *checkout)
{
    g_autofree char *ref_lock = g_strconcat(checkout->ref, ".lock", NULL);

    if (has_file(checkout->common, ref_lock))
        return "a git command (or one that crashed and left a lock on the branch)";
    if (checkout->git_dir == NULL)
        return NULL;

    const char *operation = checkout_long_operation(checkout->git_dir);

    if (operation == NULL && has_file(checkout->git_dir, "index.lock"))
        return "a git command (or one that crashed and left index.lock)";
    return operation;
}

gboolean
checkout_add_edits(const char *worktree, gboolean untracked_too, GPtrArray *paths, GError **error)
{
    const ProcessSpec spec = {
        .argv = ARGV("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all",
                     untracked_too ? "-unormal" : "-uno"),
        .cwd = worktree,
    };
    g_auto(ProcessResult) result = { 0 };

    if (!gitcmd_run(&spec, &result, error))
        return FALSE;
    if (result.status != 0)
        return fail(error, ERROR_FAILED, "git status in %s: %s", worktree, g_strstrip(result.err));
    for (const char *at = result.out; at < result.out + result.out_size; at += strlen(at) + 1)
        g_ptr_array_add(paths, g_strdup(at + strlen("XY ")));
    return TRUE;
}
