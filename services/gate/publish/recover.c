/*
 * A killed fast-forward leaves git's lock files, and some of the new files. The user may have
 * worked in the checkout since, so we undo only what is demonstrably ours.
 *
 * A marker file in the mirror is written before git starts, and removed when it ends. If the marker
 * is still there, git was interrupted. Then a lock is ours if it was created after the marker, and
 * a file is ours if it has the new content or a cut-off start of it. Our files are deleted, and git
 * checks out the old versions again.
 */
#include "publish/recover.h"

#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "git/command.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Git locks the index as it starts, so a lock made later than this after the marker is not ours. */
#define INDEX_LOCKED_WITHIN_S 10
/* An interrupted write leaves a multiple of this many bytes. */
#define SMALLEST_WRITE 4096

static char *
mark_path(const LockedMirror *locked)
{
    return g_build_filename(mirror_folder(locked->mirror), "forwarding", NULL);
}

gboolean
recover_mark(const LockedMirror *locked, const Intent *intent, GError **error)
{
    g_autofree char *path = mark_path(locked);

    /* CONSISTENT writes a new file, so its creation time is the time of this call. */
    return g_file_set_contents_full(
        path, intent_tip(intent), -1,
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, error);
}

void
recover_unmark(const LockedMirror *locked)
{
    g_autofree char *path = mark_path(locked);

    unlink(path);
}

/* In seconds; 0 if there is no such file. */
static gint64
made_at(const char *path)
{
    struct statx status;

    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BTIME | STATX_MTIME, &status) != 0)
        return 0;
    return status.stx_mask & STATX_BTIME ? status.stx_btime.tv_sec : status.stx_mtime.tv_sec;
}

static void
remove_lock(const char *folder, const char *name, gint64 from, gint64 to)
{
    g_autofree char *path = g_strdup_printf("%s/%s.lock", folder, name);
    gint64 at = made_at(path);

    if (at >= from && at <= to)
        unlink(path);
}

static void
remove_locks(const Checkout *checkout, gint64 marked_at)
{
    remove_lock(checkout->common, checkout->ref, marked_at, G_MAXINT64);
    if (checkout->git_dir == NULL)
        return;
    remove_lock(checkout->git_dir, "HEAD", marked_at, G_MAXINT64);
    remove_lock(checkout->git_dir, "ORIG_HEAD", marked_at, G_MAXINT64);
    remove_lock(checkout->git_dir, "index", marked_at, marked_at + INDEX_LOCKED_WITHIN_S);
}

/* `paths` is git's input: each path followed by a NUL. With NULL there is no input. */
static gboolean
run_git(const Checkout *checkout, const char *const *argv, const GString *paths,
        ProcessResult *out_result, GError **error)
{
    const ProcessSpec spec = { .argv = argv,
                               .cwd = checkout->worktree,
                               .env = ARGV("GIT_LITERAL_PATHSPECS=1"),
                               .input = paths != NULL ? paths->str : NULL,
                               .input_size = paths != NULL ? (gssize)paths->len : 0 };

    return gitcmd_run(&spec, out_result, error) &&
           (out_result->status == 0 ||
            fail(error, ERROR_FAILED, "cannot finish an interrupted landing in %s: %s",
                 checkout->worktree, g_strstrip(out_result->err)));
}

static gboolean
run_on(const Checkout *checkout, const char *const *argv, const GString *paths, GError **error)
{
    g_auto(ProcessResult) result = { 0 };

    return paths->len == 0 || run_git(checkout, argv, paths, &result, error);
}

static GHashTable *
list_paths(const Checkout *checkout, const char *const *argv, GError **error)
{
    g_auto(ProcessResult) result = { 0 };

    if (!run_git(checkout, argv, NULL, &result, error))
        return NULL;

    GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (const char *at = result.out; at < result.out + result.out_size; at += strlen(at) + 1)
        g_hash_table_add(paths, g_strdup(at));
    return paths;
}

/* The set of paths at which the index differs from `commit`. */
static GHashTable *
staged_against(const Checkout *checkout, const char *commit, GError **error)
{
    return list_paths(checkout, ARGV("diff-index", "--cached", "--name-only", "-z", commit, "--"),
                      error);
}

/* A file's content or a link's target. NULL if one of its folders is a symbolic link. */
static GBytes *
read_from_disk(const char *worktree, const char *path)
{
    g_autofree char *root = realpath(worktree, NULL);
    g_autofree char *full = g_build_filename(root, path, NULL);
    g_autofree char *folder = g_path_get_dirname(full);
    g_autofree char *real_folder = realpath(folder, NULL);

    if (g_strcmp0(folder, real_folder) != 0)
        return NULL;

    char *content = g_file_read_link(full, NULL);
    gsize size = content != NULL ? strlen(content) : 0;

    if (content == NULL && (!g_file_test(full, G_FILE_TEST_IS_REGULAR) ||
                            !g_file_get_contents(full, &content, &size, NULL)))
        return NULL;
    return g_bytes_new_take(content, size);
}

static gboolean
is_whole_or_partial(GBytes *found, GBytes *expected)
{
    gsize size = g_bytes_get_size(found), whole = g_bytes_get_size(expected);

    if (size > whole || (size < whole && size % SMALLEST_WRITE != 0))
        return FALSE;
    return size == 0 ||
           memcmp(g_bytes_get_data(found, NULL), g_bytes_get_data(expected, NULL), size) == 0;
}

/* Compares the file on disk with the new version: as stored, then as git's filters write it. */
static gboolean
find_whether_ours(const LockedMirror *locked, const Checkout *checkout, const char *tip,
                  const MirrorChange *change, gboolean *out_is_ours, GError **error)
{
    g_autoptr(GBytes) found = read_from_disk(checkout->worktree, change->path);
    g_autoptr(GBytes) stored =
        found != NULL ? mirror_read(locked->mirror, tip, change->path) : NULL;

    *out_is_ours = stored != NULL && is_whole_or_partial(found, stored);
    if (stored == NULL || *out_is_ours)
        return TRUE;

    g_autofree char *path = g_strconcat("--path=", change->path, NULL);
    const ProcessSpec spec = { .argv = ARGV("cat-file", "--filters", path, change->after),
                               .cwd = checkout->worktree };
    g_auto(ProcessResult) result = { 0 };

    if (!gitcmd_run_to_end(&spec, &result, error))
        return FALSE;

    g_autoptr(GBytes) filtered = g_bytes_new_static(result.out, result.out_size);

    *out_is_ours = result.status == 0 && is_whole_or_partial(found, filtered);
    return TRUE;
}

static void
remove_with_empty_folders(const char *worktree, const char *path)
{
    g_autofree char *full = g_build_filename(worktree, path, NULL);

    unlink(full);
    for (char *slash; (slash = strrchr(full, '/')) > full + strlen(worktree);) {
        *slash = '\0';
        if (rmdir(full) != 0)
            break;
    }
}

/* Checks out the missing files among `changes`, but not those that a sparse checkout omits. */
static gboolean
restore_missing(const Checkout *checkout, const GPtrArray *changes, GError **error)
{
    g_autoptr(GHashTable) deleted =
        list_paths(checkout, ARGV("ls-files", "--deleted", "-z"), error);
    g_autoptr(GString) missing = g_string_new(NULL);

    if (deleted == NULL)
        return FALSE;
    FOR_EACH (MirrorChange, change, changes)
        if (g_hash_table_contains(deleted, change->path))
            g_string_append_len(missing, change->path, (gssize)strlen(change->path) + 1);
    return run_on(checkout, ARGV("checkout-index", "--index", "-z", "--stdin"), missing, error);
}

static gboolean
roll_back(const LockedMirror *locked, const Checkout *checkout, const Intent *intent,
          GError **error)
{
    const char *tip = intent_tip(intent);
    g_autoptr(GPtrArray) changes = mirror_changes(locked->mirror, intent->old_tip, tip, error);
    g_autoptr(GHashTable) not_old =
        changes ? staged_against(checkout, intent->old_tip, error) : NULL;
    g_autoptr(GHashTable) not_new = not_old ? staged_against(checkout, tip, error) : NULL;
    g_autoptr(GPtrArray) ours = g_ptr_array_new();
    g_autoptr(GString) staged = g_string_new(NULL);

    if (not_new == NULL)
        return FALSE;
    FOR_EACH (MirrorChange, change, changes) {
        gboolean is_staged = g_hash_table_contains(not_old, change->path), is_ours;

        /* The index has neither our old nor our new version, so the user staged this. */
        if (is_staged && g_hash_table_contains(not_new, change->path))
            continue;
        if (!find_whether_ours(locked, checkout, tip, change, &is_ours, error))
            return FALSE;
        g_ptr_array_add(ours, change);
        if (is_staged)
            g_string_append_len(staged, change->path, (gssize)strlen(change->path) + 1);
        if (is_ours)
            remove_with_empty_folders(checkout->worktree, change->path);
    }
    return run_on(checkout,
                  ARGV("reset", "--quiet", intent->old_tip, "--pathspec-from-file=-",
                       "--pathspec-file-nul"),
                  staged, error) &&
           restore_missing(checkout, ours, error);
}

gboolean
recover_files(const LockedMirror *locked, const Checkout *checkout, const Intent *intent,
              GError **error)
{
    /* Renew the marker: rolling back also locks the index, and can also be killed. */
    return checkout->worktree == NULL ||
           (recover_mark(locked, intent, error) && roll_back(locked, checkout, intent, error));
}

gboolean
recover_checkout(const LockedMirror *locked, const Checkout *checkout, const Intent *intent,
                 GError **error)
{
    g_autofree char *mark = mark_path(locked);
    g_autofree char *marked = files_read(mark);

    if (marked == NULL)
        return TRUE;
    if (g_str_equal(marked, intent_tip(intent))) {
        remove_locks(checkout, made_at(mark));
        if (checkout_operation(checkout) != NULL)
            return TRUE; /* The user is busy. Keep the marker for a later try. */
        if (g_str_equal(checkout->tip, intent->old_tip) &&
            !recover_files(locked, checkout, intent, error))
            return FALSE;
    }
    recover_unmark(locked);
    return TRUE;
}
