#include "sync/checkout.h"

#include "base/error.h"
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

    /* A bare repository reports itself as the worktree, but has no .git. */
    if (*worktree == '\0' || !g_file_test(link, G_FILE_TEST_EXISTS))
        return TRUE;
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
    g_free(checkout);
}

const char *
checkout_operation(const Checkout *checkout)
{
    static const struct {
        const char *file, *name;
    } markers[] = {
        { "rebase-merge", "a rebase" },
        { "rebase-apply", "a rebase or git am" },
        { "MERGE_HEAD", "a merge" },
        { "CHERRY_PICK_HEAD", "a cherry-pick" },
        { "REVERT_HEAD", "a revert" },
        { "sequencer", "a cherry-pick or revert" },
        { "BISECT_LOG", "a bisection" },
        { "index.lock", "a git command (or one that crashed and left index.lock)" },
    };
    g_autofree char *ref_lock = g_strdup_printf("%s/%s.lock", checkout->common, checkout->ref);

    if (g_file_test(ref_lock, G_FILE_TEST_EXISTS))
        return "a git command (or one that crashed and left a lock on the branch)";
    for (gsize i = 0; checkout->git_dir != NULL && i < G_N_ELEMENTS(markers); i++) {
        g_autofree char *path = g_build_filename(checkout->git_dir, markers[i].file, NULL);

        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return markers[i].name;
    }
    return NULL;
}

gboolean
checkout_add_edits(const Checkout *checkout, gboolean untracked_too, GPtrArray *paths,
                   GError **error)
{
    const ProcessSpec spec = {
        .argv = ARGV("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all",
                     untracked_too ? "-unormal" : "-uno"),
        .cwd = checkout->worktree,
    };
    g_auto(ProcessResult) result = { 0 };

    if (!gitcmd_run(&spec, &result, error))
        return FALSE;
    if (result.status != 0)
        return fail(error, ERROR_FAILED, "git status in %s: %s", checkout->worktree,
                    g_strstrip(result.err));
    for (const char *at = result.out; at < result.out + result.out_size; at += strlen(at) + 1)
        g_ptr_array_add(paths, g_strdup(at + strlen("XY ")));
    return TRUE;
}
