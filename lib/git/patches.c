#include "git/patches.h"

#include "git/private.h"

#include <string.h>

#define LARGEST_COMPARED (16 << 20)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_diff, git_diff_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_patch, git_patch_free)

static void
free_patch(gpointer data)
{
    FilePatch *file = data;

    g_free(file->path);
    g_free(file->old_path);
    g_free(file->hunks);
    g_free(file);
}

static gsize
size_of(Mirror *mirror, const git_diff_file *file)
{
    g_autofree char *id = mirror_hex(&file->id);

    return file->mode != 0 ? mirror_blob_size(mirror, id) : 0;
}

static int
read_hunks(git_diff *diff, gsize index, FilePatch *file)
{
    g_autoptr(git_patch) patch = NULL;
    g_auto(git_buf) text = { 0 };
    size_t added = 0, removed = 0;

    if (git_patch_from_diff(&patch, diff, index) < 0)
        return -1;
    file->is_binary =
        patch == NULL || (git_patch_get_delta(patch)->flags & GIT_DIFF_FLAG_BINARY) != 0;
    if (file->is_binary)
        return 0;
    if (git_patch_line_stats(NULL, &added, &removed, patch) < 0 ||
        git_patch_to_buf(&text, patch) < 0)
        return -1;

    const char *header_end = memmem(text.ptr, text.size, "\n@@ ", 4);
    const char *start = header_end != NULL ? header_end + 1 : text.ptr + text.size;

    file->added = added;
    file->removed = removed;
    file->hunks = g_utf8_make_valid(start, text.ptr + text.size - start);
    return 0;
}

static int
add_file(Mirror *mirror, git_diff *diff, gsize index, GPtrArray *files)
{
    const git_diff_delta *delta = git_diff_get_delta(diff, index);
    const gsize before = size_of(mirror, &delta->old_file),
                after = size_of(mirror, &delta->new_file);
    FilePatch *file = g_new0(FilePatch, 1);

    g_ptr_array_add(files, file);
    file->path = g_utf8_make_valid(delta->new_file.path, -1);
    if (delta->status == GIT_DELTA_RENAMED)
        file->old_path = g_utf8_make_valid(delta->old_file.path, -1);
    file->old_mode = delta->old_file.mode;
    file->mode = delta->new_file.mode;
    file->size = file->mode != 0 ? after : before;
    return MAX(before, after) <= LARGEST_COMPARED ? read_hunks(diff, index, file) : 0;
}

GPtrArray *
mirror_patches(Mirror *mirror, const char *from, const char *to, GError **error)
{
    g_autoptr(git_tree) before = mirror_find_tree(mirror, from);
    g_autoptr(git_tree) after = mirror_find_tree(mirror, to);
    g_autoptr(git_diff) diff = NULL;
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(free_patch);
    const git_diff_find_options renames = { GIT_DIFF_FIND_OPTIONS_VERSION, GIT_DIFF_FIND_RENAMES };
    int status = before != NULL && after != NULL ? 0 : -1;

    if (status == 0)
        status = git_diff_tree_to_tree(&diff, mirror->repository, before, after, NULL);
    if (status == 0)
        status = git_diff_find_similar(diff, &renames);
    for (gsize i = 0; status == 0 && i < git_diff_num_deltas(diff); i++)
        status = add_file(mirror, diff, i, files);
    return mirror_succeeded(status, "read the change", error) ? g_steal_pointer(&files) : NULL;
}
