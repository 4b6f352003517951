/* The part of mirror.h that reads, compares and edits trees. */
#include "base/list.h"
#include "git/private.h"

#include <limits.h>
#include <string.h>

git_tree *
mirror_find_tree(Mirror *mirror, const char *text)
{
    git_oid id = mirror_id(text);
    g_autoptr(git_object) object = NULL;
    git_object *tree = NULL;

    if (git_object_lookup(&object, mirror->repository, &id, GIT_OBJECT_ANY) == 0)
        git_object_peel(&tree, object, GIT_OBJECT_TREE);
    return (git_tree *)tree;
}

static void
free_change(gpointer data)
{
    MirrorChange *change = data;

    g_free(change->path);
    g_free(change->before);
    g_free(change->after);
    g_free(change);
}

static gboolean
is_kind(const git_tree_entry *entry, git_object_t kind)
{
    return entry != NULL && git_tree_entry_type(entry) == kind;
}

static char *
file_id(const git_tree_entry *entry)
{
    return entry == NULL || is_kind(entry, GIT_OBJECT_TREE) ? NULL
                                                            : mirror_hex(git_tree_entry_id(entry));
}

static int compare_trees(Mirror *mirror, const git_tree *was, const git_tree *now,
                         const char *prefix, GPtrArray *changes);

static int
compare_entries(Mirror *mirror, const git_tree_entry *was, const git_tree_entry *now,
                const char *prefix, GPtrArray *changes)
{
    if (was != NULL && now != NULL &&
        git_tree_entry_filemode(was) == git_tree_entry_filemode(now) &&
        git_oid_equal(git_tree_entry_id(was), git_tree_entry_id(now)))
        return 0;

    const char *name = git_tree_entry_name(was != NULL ? was : now);
    g_autofree char *folder = g_strconcat(prefix, name, "/", NULL);
    g_autoptr(git_tree) before = NULL;
    g_autoptr(git_tree) after = NULL;
    MirrorChange change = { .before = file_id(was), .after = file_id(now) };

    if (change.before != NULL || change.after != NULL) {
        change.path = g_strconcat(prefix, name, NULL);
        change.is_submodule = is_kind(was, GIT_OBJECT_COMMIT) || is_kind(now, GIT_OBJECT_COMMIT);
        g_ptr_array_add(changes, g_memdup2(&change, sizeof change));
    }
    if (is_kind(was, GIT_OBJECT_TREE) &&
        git_tree_lookup(&before, mirror->repository, git_tree_entry_id(was)) != 0)
        return -1;
    if (is_kind(now, GIT_OBJECT_TREE) &&
        git_tree_lookup(&after, mirror->repository, git_tree_entry_id(now)) != 0)
        return -1;
    return compare_trees(mirror, before, after, folder, changes);
}

/* libgit2's own diff reads every tree. This reads only those that differ. */
static int
compare_trees(Mirror *mirror, const git_tree *was, const git_tree *now, const char *prefix,
              GPtrArray *changes)
{
    int status = 0;

    if (strlen(prefix) > PATH_MAX) {
        /* The newer name for this has moved to a header that libgit2 1.5 lacks. */
        giterr_set_str(GIT_ERROR_TREE, "a path is too long");
        return -1;
    }
    for (gsize i = 0; status == 0 && was != NULL && i < git_tree_entrycount(was); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(was, i);
        const char *name = git_tree_entry_name(entry);

        status = compare_entries(mirror, entry, now ? git_tree_entry_byname(now, name) : NULL,
                                 prefix, changes);
    }
    for (gsize i = 0; status == 0 && now != NULL && i < git_tree_entrycount(now); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(now, i);

        if (was == NULL || git_tree_entry_byname(was, git_tree_entry_name(entry)) == NULL)
            status = compare_entries(mirror, NULL, entry, prefix, changes);
    }
    return status;
}

GPtrArray *
mirror_changes(Mirror *mirror, const char *from, const char *to, GError **error)
{
    g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func(free_change);
    g_autoptr(git_tree) before = mirror_find_tree(mirror, from);
    g_autoptr(git_tree) after = mirror_find_tree(mirror, to);
    int status = before && after ? compare_trees(mirror, before, after, "", changes) : -1;

    return mirror_succeeded(status, "compare trees", error) ? g_steal_pointer(&changes) : NULL;
}

static git_tree_entry *
find_entry(Mirror *mirror, const char *commit, const char *path)
{
    g_autoptr(git_tree) tree = mirror_find_tree(mirror, commit);
    git_tree_entry *entry = NULL;

    if (tree != NULL)
        git_tree_entry_bypath(&entry, tree, path);
    return entry;
}

MirrorEntry
mirror_entry(Mirror *mirror, const char *commit, const char *path)
{
    g_autoptr(git_tree_entry) entry = find_entry(mirror, commit, path);

    if (entry == NULL)
        return MIRROR_NOTHING;
    if (!is_kind(entry, GIT_OBJECT_BLOB))
        return MIRROR_FOLDER;
    return git_tree_entry_filemode(entry) == GIT_FILEMODE_LINK ? MIRROR_LINK : MIRROR_FILE;
}

GBytes *
mirror_read(Mirror *mirror, const char *commit, const char *path)
{
    g_autoptr(git_tree_entry) entry = find_entry(mirror, commit, path);
    g_autoptr(git_blob) blob = NULL;

    if (!is_kind(entry, GIT_OBJECT_BLOB) ||
        git_blob_lookup(&blob, mirror->repository, git_tree_entry_id(entry)) != 0)
        return NULL;
    return g_bytes_new(git_blob_rawcontent(blob), git_blob_rawsize(blob));
}

gsize
mirror_blob_size(Mirror *mirror, const char *id)
{
    const git_oid oid = mirror_id(id);
    g_autoptr(git_odb) objects = NULL;
    git_object_t kind;
    gsize size;

    return git_repository_odb(&objects, mirror->repository) == 0 &&
                   git_odb_read_header(&size, &kind, objects, &oid) == 0
               ? size
               : 0;
}

/* Git counts lines from 1, and gives an empty range as the line before it. */
static int
add_hunk(const git_diff_delta *delta G_GNUC_UNUSED, const git_diff_hunk *found, void *hunks)
{
    const guint before = found->old_start - (found->old_lines > 0),
                after = found->new_start - (found->new_lines > 0);
    const Hunk hunk = { before, before + found->old_lines, after, after + found->new_lines };

    g_array_append_val(hunks, hunk);
    return 0;
}

GArray *
mirror_diff_lines(const char *before, const char *after)
{
    git_diff_options options = GIT_DIFF_OPTIONS_INIT;
    GArray *hunks = g_array_new(FALSE, FALSE, sizeof(Hunk));

    mirror_start_libgit2();
    options.context_lines = 0;
    options.flags =
        GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC | GIT_DIFF_IGNORE_WHITESPACE_EOL;
    if (git_diff_buffers(before, strlen(before), NULL, after, strlen(after), NULL, &options, NULL,
                         NULL, add_hunk, NULL, hunks) != 0)
        g_error("cannot compare two texts: %s",
                git_error_last()->message); /* Only without memory. */
    return hunks;
}

/* Through an index in memory, which also copes with a file that takes the place of a folder. */
static int
apply_edit(Mirror *mirror, git_index *index, const char *other, const TreeEdit *edit)
{
    const git_index_entry *present = git_index_get_bypath(index, edit->path, 0);
    g_autoptr(git_tree_entry) source =
        edit->text == NULL ? find_entry(mirror, other, edit->path) : NULL;
    git_index_entry entry = { .path = edit->path,
                              .mode = present != NULL ? present->mode : GIT_FILEMODE_BLOB };

    if (edit->text != NULL) {
        if (git_blob_create_from_buffer(&entry.id, mirror->repository, edit->text,
                                        strlen(edit->text)) != 0)
            return -1;
    } else if (source == NULL || is_kind(source, GIT_OBJECT_TREE)) {
        return present != NULL ? git_index_remove(index, edit->path, 0) : 0;
    } else {
        entry.id = *git_tree_entry_id(source);
        entry.mode = git_tree_entry_filemode(source);
    }
    return git_index_add(index, &entry);
}

char *
mirror_edit_tree(Mirror *mirror, const char *tree, const char *other, const GPtrArray *edits,
                 GError **error)
{
    g_autoptr(git_tree) start = mirror_find_tree(mirror, tree);
    git_index *index = NULL;
    int status =
        start != NULL && git_index_new(&index) == 0 ? git_index_read_tree(index, start) : -1;
    git_oid id;

    FOR_EACH (TreeEdit, edit, edits)
        status = status == 0 ? apply_edit(mirror, index, other, edit) : status;
    if (status == 0)
        status = git_index_write_tree_to(&id, index, mirror->repository);
    git_index_free(index);
    return mirror_succeeded(status, "write a tree", error) ? mirror_hex(&id) : NULL;
}
