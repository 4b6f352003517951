#include "git/mirror.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

#include <git2.h>
#include <limits.h>
#include <unistd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_object, git_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_commit, git_commit_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree, git_tree_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree_entry, git_tree_entry_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_blob, git_blob_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_revwalk, git_revwalk_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference, git_reference_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reference_iterator, git_reference_iterator_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_signature, git_signature_free)

struct Mirror {
    git_repository *repository;
    char *folder;
};

static gboolean
succeeded(int status, const char *doing, GError **error)
{
    if (status >= 0)
        return TRUE;

    const git_error *cause = git_error_last();

    return fail(error, ERROR_FAILED, "cannot %s in the mirror: %s", doing,
                cause != NULL ? cause->message : "libgit2 gave no reason");
}

static char *
hex(const git_oid *id)
{
    return g_strdup(git_oid_tostr_s(id));
}

/* What is not an id becomes one that no object has. */
static git_oid
id_of(const char *text)
{
    git_oid id;

    return git_oid_fromstrp(&id, text) == 0 ? id : (git_oid){ 0 };
}

static git_commit *
find_commit(Mirror *mirror, const char *text)
{
    git_oid id = id_of(text);
    git_commit *commit = NULL;

    git_commit_lookup(&commit, mirror->repository, &id);
    return commit;
}

/* Of a commit, or the tree itself. */
static git_tree *
find_tree(Mirror *mirror, const char *text)
{
    git_oid id = id_of(text);
    g_autoptr(git_object) object = NULL;
    git_object *tree = NULL;

    if (git_object_lookup(&object, mirror->repository, &id, GIT_OBJECT_ANY) == 0)
        git_object_peel(&tree, object, GIT_OBJECT_TREE);
    return (git_tree *)tree;
}

Mirror *
mirror_open(const char *repo, GError **error)
{
    static gboolean started;
    g_autoptr(Mirror) mirror = g_new0(Mirror, 1);

    if (!started) {
        started = git_libgit2_init() > 0;
        git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    }
    mirror->folder = mirror_path(repo);
    if (!succeeded(git_repository_open_bare(&mirror->repository, mirror->folder), "start", error))
        return NULL;
    return g_steal_pointer(&mirror);
}

void
mirror_free(Mirror *mirror)
{
    git_repository_free(mirror->repository);
    g_free(mirror->folder);
    g_free(mirror);
}

const char *
mirror_folder(const Mirror *mirror)
{
    return mirror->folder;
}

char *
mirror_resolve(Mirror *mirror, const char *revision)
{
    g_autoptr(git_object) object = NULL;

    if (git_revparse_single(&object, mirror->repository, revision) != 0)
        return NULL;
    return hex(git_object_id(object));
}

char *
mirror_tree(Mirror *mirror, const char *commit)
{
    g_autoptr(git_commit) found = find_commit(mirror, commit);

    return found != NULL ? hex(git_commit_tree_id(found)) : NULL;
}

char *
mirror_parent(Mirror *mirror, const char *commit, guint which)
{
    g_autoptr(git_commit) found = find_commit(mirror, commit);

    if (found == NULL || which >= git_commit_parentcount(found))
        return NULL;
    return hex(git_commit_parent_id(found, which));
}

char *
mirror_message(Mirror *mirror, const char *commit)
{
    g_autoptr(git_commit) found = find_commit(mirror, commit);

    return g_strdup(found != NULL ? git_commit_message(found) : "");
}

gboolean
mirror_contains(Mirror *mirror, const char *tip, const char *commit)
{
    git_oid newer = id_of(tip), older = id_of(commit);

    return g_str_equal(tip, commit) ||
           git_graph_descendant_of(mirror->repository, &newer, &older) == 1;
}

char *
mirror_merge_base(Mirror *mirror, const char *one, const char *other)
{
    git_oid a = id_of(one), b = id_of(other), base;

    return git_merge_base(&base, mirror->repository, &a, &b) == 0 ? hex(&base) : NULL;
}

GPtrArray *
mirror_range(Mirror *mirror, const char *base, const char *tip, gboolean first_parents,
             GError **error)
{
    g_autoptr(GPtrArray) commits = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(git_revwalk) walk = NULL;
    git_oid hidden = id_of(base), id = id_of(tip);
    int status = git_revwalk_new(&walk, mirror->repository);

    if (status == 0)
        status = git_revwalk_sorting(walk, GIT_SORT_TOPOLOGICAL | GIT_SORT_REVERSE);
    if (status == 0 && first_parents)
        status = git_revwalk_simplify_first_parent(walk);
    if (status == 0)
        status = git_revwalk_push(walk, &id);
    if (status == 0)
        status = git_revwalk_hide(walk, &hidden);
    while (status == 0 && (status = git_revwalk_next(&id, walk)) == 0)
        g_ptr_array_add(commits, hex(&id));
    if (status != GIT_ITEROVER && !succeeded(status, "list commits", error))
        return NULL;
    return g_steal_pointer(&commits);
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
    return entry == NULL || is_kind(entry, GIT_OBJECT_TREE) ? NULL : hex(git_tree_entry_id(entry));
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
    g_autoptr(git_tree) before = find_tree(mirror, from);
    g_autoptr(git_tree) after = find_tree(mirror, to);
    int status = before && after ? compare_trees(mirror, before, after, "", changes) : -1;

    return succeeded(status, "compare trees", error) ? g_steal_pointer(&changes) : NULL;
}

static git_tree_entry *
find_entry(Mirror *mirror, const char *commit, const char *path)
{
    g_autoptr(git_tree) tree = find_tree(mirror, commit);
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

char *
mirror_commit(Mirror *mirror, const char *tree, const char *const *parents, const char *message,
              GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)git_commit_free);
    g_autoptr(git_tree) content = find_tree(mirror, tree);
    g_autoptr(git_signature) us = NULL;
    int status = content ? git_signature_now(&us, "Nightshift", "nightshift@localhost") : -1;
    git_oid id;

    for (; *parents != NULL && status == 0; parents++) {
        g_ptr_array_add(found, find_commit(mirror, *parents));
        status = found->pdata[found->len - 1] != NULL ? 0 : -1;
    }
    if (status == 0)
        status = git_commit_create(&id, mirror->repository, NULL, us, us, NULL, message, content,
                                   found->len, (gpointer)found->pdata);
    return succeeded(status, "write a commit", error) ? hex(&id) : NULL;
}

gboolean
mirror_set_ref(Mirror *mirror, const char *ref, const char *commit, GError **error)
{
    g_autofree char *lock = g_strdup_printf("%s/%s.lock", mirror->folder, ref);
    g_autoptr(git_reference) written = NULL;

    unlink(lock);
    if (commit == NULL) {
        int status = git_reference_remove(mirror->repository, ref);

        return status == GIT_ENOTFOUND || succeeded(status, "remove a ref", error);
    }

    git_oid id = id_of(commit);

    return succeeded(git_reference_create(&written, mirror->repository, ref, &id, TRUE, NULL),
                     "write a ref", error);
}

static void
free_ref(gpointer data)
{
    MirrorRef *ref = data;

    g_free(ref->name);
    g_free(ref->commit);
    g_free(ref);
}

GPtrArray *
mirror_refs(Mirror *mirror, const char *prefix, GError **error)
{
    g_autoptr(GPtrArray) refs = g_ptr_array_new_with_free_func(free_ref);
    g_autofree char *glob = g_strconcat(prefix, "*", NULL);
    g_autoptr(git_reference_iterator) each = NULL;
    int status = git_reference_iterator_glob_new(&each, mirror->repository, glob);

    for (const char *name; status == 0 && (status = git_reference_next_name(&name, each)) == 0;) {
        MirrorRef ref = { .commit = mirror_resolve(mirror, name) };
        g_autoptr(git_commit) commit = find_commit(mirror, text_or(ref.commit, ""));

        if (commit == NULL) {
            g_free(ref.commit);
            continue;
        }
        ref.name = g_strdup(name);
        ref.committed_at = git_commit_time(commit) * SECOND_MS;
        g_ptr_array_add(refs, g_memdup2(&ref, sizeof ref));
    }
    if (status != GIT_ITEROVER && !succeeded(status, "list refs", error))
        return NULL;
    return g_steal_pointer(&refs);
}
