#include "slot/cache/setup_inputs.h"

#include "base/list.h"
#include "base/text.h"
#include "sandbox/safepath.h"
#include "slot/repo/objects.h"

#include <sys/inotify.h>
#include <unistd.h>

#define ROOT "."
#define GIT_FOLDER ".git"

struct SetupInputs {
    const SlotIndex *index;
    Fd events;
    GHashTable *watched; /* watch descriptor -> folder */
    GHashTable *files, *folders;
    gboolean everything;
};

static void
watch_folder(SetupInputs *inputs, const char *tree, const char *folder)
{
    g_autofree char *path = g_build_filename(tree, folder, NULL);
    int watch = inotify_add_watch(inputs->events, path, IN_OPEN | IN_DONT_FOLLOW);

    if (watch < 0)
        inputs->everything = TRUE;
    else
        g_hash_table_insert(inputs->watched, GINT_TO_POINTER(watch), (gpointer)folder);
}

SetupInputs *
setup_inputs_watch(const char *tree, const SlotIndex *index)
{
    SetupInputs inputs = {
        .index = index,
        .events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
        .watched = g_hash_table_new(NULL, NULL),
        .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .folders = g_hash_table_new(g_str_hash, g_str_equal),
    };

    /* Tools look for files in the root without listing it, so it always counts as used. */
    g_hash_table_add(inputs.folders, ROOT);
    watch_folder(&inputs, tree, ROOT);
    watch_folder(&inputs, tree, GIT_FOLDER);
    FOR_EACH_PAIR (folder, unused, index->folders)
        if (!inputs.everything)
            watch_folder(&inputs, tree, folder);
    return g_memdup2(&inputs, sizeof inputs);
}

void
setup_inputs_free(SetupInputs *inputs)
{
    if (inputs->events >= 0)
        close(inputs->events);
    g_hash_table_unref(inputs->watched);
    g_hash_table_unref(inputs->files);
    g_hash_table_unref(inputs->folders);
    g_free(inputs);
}

static void
note(SetupInputs *inputs, const struct inotify_event *event)
{
    char *folder = g_hash_table_lookup(inputs->watched, GINT_TO_POINTER(event->wd));
    const char *name = event->len > 0 ? event->name : "";

    if (folder == NULL) { /* The queue overflowed. */
        inputs->everything = TRUE;
    } else if (g_str_equal(folder, GIT_FOLDER)) { /* Git reads any file without opening it. */
        inputs->everything |= g_str_equal(name, "HEAD");
    } else {
        g_autofree char *path =
            g_build_filename(g_str_equal(folder, ROOT) ? "" : folder, name, NULL);

        g_hash_table_add(inputs->folders, folder);
        if (g_hash_table_contains(inputs->index->files, path))
            g_hash_table_add(inputs->files, g_steal_pointer(&path));
    }
}

void
setup_inputs_finish(SetupInputs *inputs, SetupRecord *record)
{
    _Alignas(struct inotify_event) char events[1 << 14];

    for (gssize size; (size = read(inputs->events, events, sizeof events)) > 0;)
        for (gssize at = 0; at < size;) {
            const struct inotify_event *event = (const struct inotify_event *)(events + at);

            note(inputs, event);
            at += (gssize)sizeof *event + event->len;
        }
    record->read_everything = inputs->everything;
    FOR_EACH_PAIR (file, unused, inputs->files)
        pb_append(record, files_read, g_strdup(file));
    FOR_EACH_PAIR (folder, unused, inputs->folders)
        pb_append(record, folders_used, g_strdup(folder));
}

static gboolean
matters(const SetupRecord *record, const PathChange *change)
{
    g_autofree char *folder = g_path_get_dirname(change->path);

    for (gsize i = 0; i < record->n_outputs; i++)
        if (safepath_within(record->outputs[i], change->path) != NULL ||
            safepath_within(change->path, record->outputs[i]) != NULL)
            return TRUE;
    if (change->is_edit)
        return text_among(change->path, record->files_read, record->n_files_read);
    return text_among(folder, record->folders_used, record->n_folders_used);
}

gboolean
setup_inputs_changed(const SetupRecord *record, const GPtrArray *changes)
{
    FOR_EACH (PathChange, change, changes)
        if (record->read_everything || matters(record, change))
            return TRUE;
    return FALSE;
}
