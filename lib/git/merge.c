/*
 * Merges with `git merge-tree`, and not with libgit2, so that the result is what the user's own
 * `git merge` would give, with their merge drivers and .gitattributes. The mirror is bare, so each
 * merge gets a scratch work tree with only the .gitattributes files that matter to it.
 */
#include "git/merge.h"

#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "base/text.h"
#include "git/command.h"

void
merge_result_clear(MergeResult *merge)
{
    g_clear_pointer(&merge->tree, g_free);
    g_clear_pointer(&merge->conflicts, g_free);
}

gboolean
merge_copy_drivers(Mirror *mirror, const char *checkout, GError **error)
{
    const ProcessSpec spec = {
        .argv = ARGV("config", "-z", "--get-regexp", "^merge\\..+\\.(driver|recursive)$"),
        .cwd = checkout,
    };
    g_autofree char *file = g_build_filename(mirror_folder(mirror), MERGE_DRIVERS, NULL);
    g_autofree char *lock = g_strconcat(file, ".lock", NULL);
    g_auto(ProcessResult) result = { 0 };

    if (!gitcmd_run_to_end(&spec, &result, error) || !files_remove(file, error) ||
        !files_remove(lock, error))
        return FALSE;
    for (const char *at = result.out; at < result.out + result.out_size; at += strlen(at) + 1) {
        g_auto(GStrv) pair = g_strsplit(at, "\n", 2);

        if (pair[1] != NULL &&
            !gitcmd_do(NULL, ARGV("config", "--file", file, "--", pair[0], pair[1]), error))
            return FALSE;
    }
    return TRUE;
}

/* Adds the folders, each with its final slash, that contain what changed between two commits. */
static gboolean
add_folders(Mirror *mirror, const char *from, const char *to, GHashTable *folders, GError **error)
{
    g_autoptr(GPtrArray) changes = mirror_changes(mirror, from, to, error);

    if (changes == NULL)
        return FALSE;
    FOR_EACH (MirrorChange, change, changes)
        for (const char *slash = change->path; (slash = strchr(slash, '/')) != NULL; slash++)
            g_hash_table_add(folders, g_strndup(change->path, slash + 1 - change->path));
    return TRUE;
}

static gboolean
copy_attributes(Mirror *mirror, const char *commit, const char *folder, const char *scratch,
                GError **error)
{
    g_autofree char *path = g_strconcat(folder, ".gitattributes", NULL);
    g_autofree char *rooted = g_strconcat("/", path, NULL);

    if (strstr(rooted, "/../") != NULL || mirror_entry(mirror, commit, path) != MIRROR_FILE)
        return TRUE;

    g_autoptr(GBytes) content = mirror_read(mirror, commit, path);
    g_autofree char *parent = g_build_filename(scratch, folder, NULL);
    g_autofree char *copy = g_build_filename(scratch, path, NULL);

    if (content == NULL)
        return fail(error, ERROR_FAILED, "cannot read %s in the mirror", path);
    return files_make_folder(parent, error) &&
           g_file_set_contents_full(copy, g_bytes_get_data(content, NULL),
                                    (gssize)g_bytes_get_size(content), G_FILE_SET_CONTENTS_NONE,
                                    0600, error);
}

/* Without a work tree git ignores .gitattributes, so it gets one that has nothing else. */
static gboolean
write_attributes(Mirror *mirror, const char *base, const char *ours, const char *theirs,
                 const char *scratch, GError **error)
{
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    g_hash_table_add(folders, g_strdup(""));
    if (!add_folders(mirror, base, ours, folders, error) ||
        !add_folders(mirror, base, theirs, folders, error))
        return FALSE;
    FOR_EACH_PAIR (folder, unused, folders)
        if (!copy_attributes(mirror, ours, folder, scratch, error))
            return FALSE;
    return TRUE;
}

static gboolean
run_merge_tree(Mirror *mirror, const char *ours, const char *theirs, const char *scratch,
               MergeResult *out_merge, GError **error)
{
    const ProcessSpec spec = {
        .argv =
            ARGV("--git-dir", mirror_folder(mirror), "--work-tree=.", "-c", "core.quotePath=false",
                 "merge-tree", "--write-tree", "--name-only", ours, theirs),
        .cwd = scratch,
    };
    g_auto(ProcessResult) result = { 0 };

    if (!gitcmd_run(&spec, &result, error))
        return FALSE;
    /* Status 1 means a conflict, unless no tree is printed or a merge driver was killed. */
    if (result.status > 1 || gitcmd_was_killed(&result) ||
        strspn(result.out, "0123456789abcdef") != GITCMD_ID_LENGTH) {
        g_autofree char *complaint = text_one_line(result.err, 500);

        return fail(error, ERROR_FAILED, "git merge-tree: %s", complaint);
    }
    if (result.status == 0)
        out_merge->tree = g_strndup(result.out, GITCMD_ID_LENGTH);
    else
        out_merge->conflicts = g_strstrip(g_strdup(result.out + GITCMD_ID_LENGTH));
    return TRUE;
}

gboolean
merge_commits(Mirror *mirror, const char *ours, const char *theirs, MergeResult *out_merge,
              GError **error)
{
    g_autofree char *base = mirror_merge_base(mirror, ours, theirs, error);

    if (base == NULL)
        return FALSE;
    if (*base == '\0') {
        out_merge->conflicts = g_strdup("the two have no history in common");
        return TRUE;
    }
    if (g_str_equal(base, ours)) {
        out_merge->tree = mirror_tree(mirror, theirs);
        return TRUE;
    }

    g_autofree char *scratch = g_build_filename(mirror_folder(mirror), "merge-XXXXXX", NULL);

    if (g_mkdtemp(scratch) == NULL)
        return fail_errno(error, "cannot create %s", scratch);

    gboolean merged = write_attributes(mirror, base, ours, theirs, scratch, error) &&
                      run_merge_tree(mirror, ours, theirs, scratch, out_merge, error);

    files_remove(scratch, NULL);
    return merged;
}

gboolean
merge_change(Mirror *mirror, const char *ours, const char *from, const char *to,
             MergeResult *out_merge, GError **error)
{
    /* git 2.39 cannot be told the merge base, so it is given a commit that has the right one. */
    g_autofree char *stand_in = mirror_commit(mirror, ours, ARGV(from), "The target\n", error);

    return stand_in != NULL && merge_commits(mirror, stand_in, to, out_merge, error);
}
