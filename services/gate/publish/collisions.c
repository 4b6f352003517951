#include "publish/collisions.h"

#include "base/list.h"
#include "merge/task_update.h"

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

gboolean
collisions_blame_paths(const LockedMirror *locked, const Intent *intent, const GPtrArray *paths,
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
