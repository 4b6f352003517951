#include "publish/collisions.h"

#include "base/list.h"
#include "merge/task_update.h"

#include <sys/stat.h>

typedef struct {
    const char *worktree;
    GHashTable *removed; /* the paths that the fast-forward deletes */
    GPtrArray *found;
} CollisionScan;

static mode_t
kind_on_disk(const char *worktree, const char *path)
{
    g_autofree char *full = g_build_filename(worktree, path, NULL);
    struct stat status;

    return lstat(full, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

/* Adds whatever is at or below `path` and is not about to be removed. */
static void
add_users_files(const CollisionScan *scan, const char *path)
{
    mode_t kind = kind_on_disk(scan->worktree, path);

    if (kind == 0 || g_hash_table_contains(scan->removed, path))
        return;
    if (kind != S_IFDIR) {
        g_ptr_array_add(scan->found, g_strdup(path));
        return;
    }

    g_autofree char *full = g_build_filename(scan->worktree, path, NULL);
    g_autoptr(GDir) folder = g_dir_open(full, 0, NULL);

    for (const char *name; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        g_autofree char *inner = g_build_filename(path, name, NULL);

        add_users_files(scan, inner);
    }
}

/* Adds the user's files that are in the way of creating `path`, or one of its folders. */
static void
add_obstacles(const CollisionScan *scan, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')) != NULL; slash++) {
        g_autofree char *folder = g_strndup(path, slash - path);

        if (kind_on_disk(scan->worktree, folder) != S_IFDIR) {
            add_users_files(scan, folder);
            return;
        }
    }
    add_users_files(scan, path);
}

/*
 * Whether the change writes a new file. One that replaces a submodule counts, since git would
 * silently remove the submodule's whole folder.
 */
static gboolean
creates_path(const LockedMirror *locked, const Intent *intent, const MirrorChange *change)
{
    if (!change->is_submodule)
        return change->before == NULL;

    MirrorEntry coming = mirror_entry(locked->mirror, intent_tip(intent), change->path);

    return coming == MIRROR_FILE || coming == MIRROR_LINK;
}

/* Whether two paths are equal, or one is a folder that contains the other. */
static gboolean
overlap(const char *one, const char *other)
{
    for (; *one != '\0' && *one == *other; one++)
        other++;
    return (*one == '\0' && (*other == '\0' || *other == '/')) || (*other == '\0' && *one == '/');
}

static GPtrArray *
paths_in_the_way(const GPtrArray *changes, const GPtrArray *paths)
{
    GPtrArray *touched = g_ptr_array_new();

    FOR_EACH (MirrorChange, change, changes) {
        FOR_EACH (char, path, paths) {
            if (overlap(change->path, path)) {
                g_ptr_array_add(touched, path);
                break;
            }
        }
    }
    return touched;
}

static GPtrArray *
changes_of(const LockedMirror *locked, const Intent *intent, gsize index, GError **error)
{
    return mirror_changes(locked->mirror, intent_before(intent, index),
                          intent->links[index]->commit, error);
}

static void
blame(const Link *link, const char *reason, Published *published)
{
    published->outcome = PUBLISHED__OUTCOME__COLLIDED;
    pb_append(published, collisions,
              task_update_ask(link->task, link->attempt, WAIT__COLLISION, reason));
}

/* Adds a collision for each link that touches one of `paths`. */
static gboolean
blame_paths(const LockedMirror *locked, const Intent *intent, const GPtrArray *paths,
            Published *published, GError **error)
{
    for (gsize i = 0; i < intent->n_links && paths->len > 0; i++) {
        g_autoptr(GPtrArray) changes = changes_of(locked, intent, i, error);

        if (changes == NULL)
            return FALSE;

        g_autoptr(GPtrArray) touched = paths_in_the_way(changes, paths);
        g_autofree char *reason =
            task_update_paths("it would overwrite your uncommitted work in ", touched,
                              ": commit, stash or move that, then retry");

        if (touched->len > 0)
            blame(intent->links[i], reason, published);
    }
    return TRUE;
}

gboolean
collisions_predict(const LockedMirror *locked, const Checkout *checkout, const Intent *intent,
                   Published *published, GError **error)
{
    g_autoptr(GPtrArray) changes =
        mirror_changes(locked->mirror, intent->old_tip, intent_tip(intent), error);
    g_autoptr(GHashTable) removed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    const CollisionScan scan = { checkout->worktree, removed, found };
    gboolean any_missing = FALSE;

    if (changes == NULL)
        return FALSE;
    FOR_EACH (MirrorChange, change, changes)
        if (change->after == NULL)
            g_hash_table_add(removed, change->path);
    FOR_EACH (MirrorChange, change, changes) {
        if (creates_path(locked, intent, change))
            add_obstacles(&scan, change->path);
        else if (change->after != NULL)
            any_missing |= kind_on_disk(checkout->worktree, change->path) == 0;
    }
    /*
     * Git would silently restore a deleted file. Ask it which are deleted, since a sparse checkout
     * lacks files on purpose.
     */
    if ((any_missing || found->len > 0) && !checkout_add_edits(checkout, FALSE, found, error))
        return FALSE;
    return blame_paths(locked, intent, found, published, error);
}

gboolean
collisions_explain(const LockedMirror *locked, const Checkout *checkout, const Intent *intent,
                   const char *complaint, Published *published, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) lines = g_strsplit(complaint, "\n", -1);

    /* `git status` omits files marked assume-unchanged or skip-worktree. The complaint has them. */
    for (char **line = lines; *line != NULL; line++)
        if (**line == '\t')
            g_ptr_array_add(paths, g_strdup(*line + 1));
    return checkout_add_edits(checkout, FALSE, paths, error) &&
           blame_paths(locked, intent, paths, published, error);
}

/* As in "invalid path 'PATH'" and "unable to create file PATH: Permission denied". */
static gboolean
names_any(const char *complaint, const GPtrArray *changes)
{
    FOR_EACH (MirrorChange, change, changes) {
        g_autofree char *quoted = g_strconcat("'", change->path, "'", NULL);
        g_autofree char *bare = g_strconcat(" ", change->path, ": ", NULL);

        if (strstr(complaint, quoted) != NULL || strstr(complaint, bare) != NULL)
            return TRUE;
    }
    return FALSE;
}

gboolean
collisions_blame_named(const LockedMirror *locked, const Intent *intent, const char *complaint,
                       const char *reason, Published *published, GError **error)
{
    for (gsize i = 0; i < intent->n_links; i++) {
        g_autoptr(GPtrArray) changes = changes_of(locked, intent, i, error);

        if (changes == NULL)
            return FALSE;
        if (names_any(complaint, changes))
            blame(intent->links[i], reason, published);
    }
    return TRUE;
}
