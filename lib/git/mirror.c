#include "git/mirror.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "git/private.h"

#include <unistd.h>

gboolean
mirror_succeeded(int status, const char *doing, GError **error)
{
    if (status >= 0)
        return TRUE;

    const git_error *cause = git_error_last();

    return fail(error, ERROR_FAILED, "cannot %s in the mirror: %s", doing,
                cause != NULL ? cause->message : "libgit2 gave no reason");
}

char *
mirror_hex(const git_oid *id)
{
    return g_strdup(git_oid_tostr_s(id));
}

git_oid
mirror_id(const char *text)
{
    git_oid id;

    return git_oid_fromstrp(&id, text) == 0 ? id : (git_oid){ 0 };
}

static git_commit *
find_commit(Mirror *mirror, const char *text)
{
    git_oid id = mirror_id(text);
    git_commit *commit = NULL;

    git_commit_lookup(&commit, mirror->repository, &id);
    return commit;
}

void
mirror_start_libgit2(void)
{
    static gboolean started;

    if (!started) {
        started = git_libgit2_init() > 0;
        git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    }
}

Mirror *
mirror_open(const char *repo, GError **error)
{
    g_autoptr(Mirror) mirror = g_new0(Mirror, 1);

    mirror_start_libgit2();
    mirror->folder = mirror_path(repo);
    if (!mirror_succeeded(git_repository_open_bare(&mirror->repository, mirror->folder), "start",
                          error))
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
    return mirror_hex(git_object_id(object));
}

char *
mirror_tree(Mirror *mirror, const char *commit)
{
    g_autoptr(git_commit) found = find_commit(mirror, commit);

    return found != NULL ? mirror_hex(git_commit_tree_id(found)) : NULL;
}

char *
mirror_parent(Mirror *mirror, const char *commit, guint which)
{
    g_autoptr(git_commit) found = find_commit(mirror, commit);

    if (found == NULL || which >= git_commit_parentcount(found))
        return NULL;
    return mirror_hex(git_commit_parent_id(found, which));
}

char *
mirror_message(Mirror *mirror, const char *commit)
{
    g_autoptr(git_commit) found = find_commit(mirror, commit);

    return g_strdup(found != NULL ? git_commit_message(found) : "");
}

/* Asked before a walk between two commits, in which libgit2 leaks if one is missing. */
static gboolean
has_both(Mirror *mirror, const char *one, const char *other)
{
    g_autoptr(git_commit) first = find_commit(mirror, one);
    g_autoptr(git_commit) second = first != NULL ? find_commit(mirror, other) : NULL;

    return second != NULL;
}

gboolean
mirror_contains(Mirror *mirror, const char *tip, const char *commit)
{
    git_oid newer = mirror_id(tip), older = mirror_id(commit);

    return has_both(mirror, tip, commit) &&
           (g_str_equal(tip, commit) ||
            git_graph_descendant_of(mirror->repository, &newer, &older) == 1);
}

char *
mirror_merge_base(Mirror *mirror, const char *one, const char *other, GError **error)
{
    git_oid a = mirror_id(one), b = mirror_id(other), base;
    int status =
        has_both(mirror, one, other) ? git_merge_base(&base, mirror->repository, &a, &b) : -1;

    if (status == GIT_ENOTFOUND)
        return g_strdup("");
    return mirror_succeeded(status, "find a merge base", error) ? mirror_hex(&base) : NULL;
}

GPtrArray *
mirror_range(Mirror *mirror, const char *base, const char *tip, gboolean first_parents,
             GError **error)
{
    g_autoptr(GPtrArray) commits = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(git_revwalk) walk = NULL;
    git_oid hidden = mirror_id(base), id = mirror_id(tip);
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
        g_ptr_array_add(commits, mirror_hex(&id));
    if (status != GIT_ITEROVER && !mirror_succeeded(status, "list commits", error))
        return NULL;
    return g_steal_pointer(&commits);
}

static int
write_commit(Mirror *mirror, const git_buf *text, git_oid *out_id)
{
    g_autoptr(git_odb) objects = NULL;
    int status = git_repository_odb(&objects, mirror->repository);

    return status == 0 ? git_odb_write(out_id, objects, text->ptr, text->size, GIT_OBJECT_COMMIT)
                       : status;
}

/* In two steps, since git_commit_create() claims success when the disk has refused the commit. */
char *
mirror_commit(Mirror *mirror, const char *tree, const char *const *parents, const char *message,
              GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)git_commit_free);
    g_autoptr(git_tree) content = mirror_find_tree(mirror, tree);
    g_autoptr(git_signature) us = NULL;
    g_auto(git_buf) text = GIT_BUF_INIT;
    int status = content ? git_signature_now(&us, "Nightshift", "nightshift@localhost") : -1;
    git_oid id;

    for (; *parents != NULL && status == 0; parents++) {
        g_ptr_array_add(found, find_commit(mirror, *parents));
        status = found->pdata[found->len - 1] != NULL ? 0 : -1;
    }
    if (status == 0)
        status = git_commit_create_buffer(&text, mirror->repository, us, us, NULL, message, content,
                                          found->len, (gpointer)found->pdata);
    if (status == 0)
        status = write_commit(mirror, &text, &id);
    return mirror_succeeded(status, "write a commit", error) ? mirror_hex(&id) : NULL;
}

gboolean
mirror_set_ref(Mirror *mirror, const char *ref, const char *commit, GError **error)
{
    g_autofree char *lock = g_strdup_printf("%s/%s.lock", mirror->folder, ref);
    g_autoptr(git_reference) written = NULL;

    unlink(lock);
    if (commit == NULL) {
        int status = git_reference_remove(mirror->repository, ref);

        return status == GIT_ENOTFOUND || mirror_succeeded(status, "remove a ref", error);
    }

    git_oid id = mirror_id(commit);

    return mirror_succeeded(
        git_reference_create(&written, mirror->repository, ref, &id, TRUE, NULL), "write a ref",
        error);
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
    if (status != GIT_ITEROVER && !mirror_succeeded(status, "list refs", error))
        return NULL;
    return g_steal_pointer(&refs);
}
