#include "slot/files/scan.h"

#include "base/error.h"
#include "base/list.h"
#include "sandbox/safepath.h"
#include "slot/files/ctime.h"

#include <fcntl.h>
#include <limits.h>

typedef struct {
    const TreeScanSpec *spec;
    TreeScan *scan;
    GString *path;
} TreeWalk;

static gboolean walk_folder(TreeWalk *walk, Fd folder, gboolean is_tracked, GError **error);

static gboolean
enter(TreeWalk *walk, Fd parent, const char *name, gboolean is_tracked, GError **error)
{
    if (walk->path->len > PATH_MAX / 2)
        return fail(error, ERROR_INVALID, "folders are nested too deeply under %.60s",
                    walk->path->str);

    g_auto(Fd) folder = safepath_open_folder(parent, name);

    if (folder < 0)
        return fail_errno(error, "cannot read %s", walk->path->str);
    g_string_append_c(walk->path, '/');
    return walk_folder(walk, folder, is_tracked, error);
}

/* A file's inode gives it away where only a folder above it was renamed. */
static gboolean
note_tracked_file(const TreeWalk *walk, const struct stat *file)
{
    gpointer path, inode;

    if (!g_hash_table_lookup_extended(walk->spec->index->files, walk->path->str, &path, &inode))
        return FALSE;
    if (walk->spec->note_seen)
        g_hash_table_add(walk->scan->seen, path);
    if (ctime_of(file) >= walk->spec->since || (guint32)file->st_ino != GPOINTER_TO_UINT(inode))
        g_ptr_array_add(walk->scan->touched, g_strdup(path));
    return TRUE;
}

static gboolean
visit(TreeWalk *walk, Fd parent, const char *name, gboolean in_tracked, GError **error)
{
    const TreeScanSpec *spec = walk->spec;
    const char *path = walk->path->str;
    struct stat file;

    if (fstatat(parent, name, &file, AT_SYMLINK_NOFOLLOW) != 0)
        return fail_errno(error, "cannot read %s", path);

    gboolean is_folder = S_ISDIR(file.st_mode);
    mode_t needed = is_folder ? S_IRWXU : S_IRUSR;

    if (g_str_equal(name, ".git") || !(is_folder || S_ISREG(file.st_mode) || S_ISLNK(file.st_mode)))
        return safepath_remove(parent, name, error);
    if ((file.st_mode & needed) != needed)
        (void)fchmodat(parent, name, (file.st_mode & 0777) | needed, 0);
    if (is_folder ? g_hash_table_contains(spec->index->modules, path)
                  : note_tracked_file(walk, &file))
        return TRUE;
    if (is_folder && g_hash_table_contains(spec->index->folders, path))
        return enter(walk, parent, name, TRUE, error);
    if (in_tracked)
        g_ptr_array_add(walk->scan->untracked, g_strdup(path));
    if (is_folder && spec->enter_all_but != NULL &&
        !g_hash_table_contains(spec->enter_all_but, path))
        return enter(walk, parent, name, FALSE, error);
    return TRUE;
}

static gboolean
walk_folder(TreeWalk *walk, Fd folder, gboolean is_tracked, GError **error)
{
    g_autoptr(GPtrArray) names = safepath_list(folder, error);
    gsize length = walk->path->len;

    if (names == NULL)
        return FALSE;
    FOR_EACH (char, name, names) {
        g_string_append(g_string_truncate(walk->path, length), name);
        if (!g_str_equal(walk->path->str, ".git") && !visit(walk, folder, name, is_tracked, error))
            return FALSE;
    }
    return TRUE;
}

gboolean
scan_tree(const char *tree, const TreeScanSpec *spec, TreeScan *out_scan, GError **error)
{
    g_autoptr(GString) path = g_string_new(NULL);
    g_auto(Fd) root = safepath_open_folder(AT_FDCWD, tree);

    out_scan->untracked = g_ptr_array_new_with_free_func(g_free);
    out_scan->touched = g_ptr_array_new_with_free_func(g_free);
    out_scan->seen = g_hash_table_new(g_str_hash, g_str_equal);
    if (root < 0)
        return fail_errno(error, "cannot read %s", tree);
    return walk_folder(&(TreeWalk){ spec, out_scan, path }, root, TRUE, error);
}

void
scan_clear(TreeScan *scan)
{
    g_clear_pointer(&scan->untracked, g_ptr_array_unref);
    g_clear_pointer(&scan->touched, g_ptr_array_unref);
    g_clear_pointer(&scan->seen, g_hash_table_unref);
}
