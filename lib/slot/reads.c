#include "slot/reads.h"

#include "base/list.h"
#include "base/text.h"
#include "sandbox/beneath.h"
#include "slot/objects.h"

#include <sys/inotify.h>
#include <unistd.h>

#define ROOT "."
#define GIT_FOLDER ".git"

struct Reads {
    const Index *index;
    Fd events;
    GHashTable *watched; /* watch descriptor -> folder */
    GHashTable *files, *folders;
    gboolean everything;
};

static void
watch_folder(Reads *reads, const char *tree, const char *folder)
{
    g_autofree char *path = g_build_filename(tree, folder, NULL);
    int watch = inotify_add_watch(reads->events, path, IN_OPEN | IN_DONT_FOLLOW);

    if (watch < 0)
        reads->everything = TRUE;
    else
        g_hash_table_insert(reads->watched, GINT_TO_POINTER(watch), (gpointer)folder);
}

Reads *
reads_watch(const char *tree, const Index *index)
{
    g_autoptr(GList) folders = g_hash_table_get_keys(index->folders);
    Reads reads = {
        .index = index,
        .events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
        .watched = g_hash_table_new(NULL, NULL),
        .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .folders = g_hash_table_new(g_str_hash, g_str_equal),
    };

    g_hash_table_add(reads.folders,
                     ROOT); /* Tools look for their files there without listing it. */
    watch_folder(&reads, tree, ROOT);
    watch_folder(&reads, tree, GIT_FOLDER);
    for (const GList *folder = folders; folder != NULL && !reads.everything; folder = folder->next)
        watch_folder(&reads, tree, folder->data);
    return g_memdup2(&reads, sizeof reads);
}

void
reads_free(Reads *reads)
{
    if (reads->events >= 0)
        close(reads->events);
    g_hash_table_unref(reads->watched);
    g_hash_table_unref(reads->files);
    g_hash_table_unref(reads->folders);
    g_free(reads);
}

static void
note(Reads *reads, const struct inotify_event *event)
{
    char *folder = g_hash_table_lookup(reads->watched, GINT_TO_POINTER(event->wd));
    const char *name = event->len > 0 ? event->name : "";

    if (folder == NULL) { /* The queue overflowed. */
        reads->everything = TRUE;
    } else if (g_str_equal(folder, GIT_FOLDER)) { /* Git reads any file without opening it. */
        reads->everything |= g_str_equal(name, "HEAD");
    } else {
        g_autofree char *path =
            g_build_filename(g_str_equal(folder, ROOT) ? "" : folder, name, NULL);

        g_hash_table_add(reads->folders, folder);
        if (g_hash_table_contains(reads->index->files, path))
            g_hash_table_add(reads->files, g_steal_pointer(&path));
    }
}

void
reads_finish(Reads *reads, SetupRecord *record)
{
    _Alignas(struct inotify_event) char events[1 << 14];

    for (gssize size; (size = read(reads->events, events, sizeof events)) > 0;)
        for (gssize at = 0; at < size;) {
            const struct inotify_event *event = (const struct inotify_event *)(events + at);

            note(reads, event);
            at += (gssize)sizeof *event + event->len;
        }

    g_autoptr(GList) files = g_hash_table_get_keys(reads->files);
    g_autoptr(GList) folders = g_hash_table_get_keys(reads->folders);

    record->read_everything = reads->everything;
    for (const GList *file = files; file != NULL; file = file->next)
        pb_append(record, files_read, g_strdup(file->data));
    for (const GList *folder = folders; folder != NULL; folder = folder->next)
        pb_append(record, folders_used, g_strdup(folder->data));
}

static gboolean
matters(const SetupRecord *record, const Change *change)
{
    g_autofree char *folder = g_path_get_dirname(change->path);

    for (gsize i = 0; i < record->n_leftovers; i++)
        if (beneath_rest(record->leftovers[i], change->path) != NULL ||
            beneath_rest(change->path, record->leftovers[i]) != NULL)
            return TRUE;
    if (change->is_edit)
        return text_among(change->path, record->files_read, record->n_files_read);
    return text_among(folder, record->folders_used, record->n_folders_used);
}

gboolean
reads_are_affected(const SetupRecord *record, const GPtrArray *changes)
{
    FOR_EACH (Change, change, changes)
        if (record->read_everything || matters(record, change))
            return TRUE;
    return FALSE;
}
