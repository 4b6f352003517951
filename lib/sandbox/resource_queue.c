#include "sandbox/resource_queue.h"

#include "base/files.h"
#include "base/site.h"
#include "base/text.h"

#include <string.h>
#include <sys/file.h>
#include <unistd.h>

struct QueuePosition {
    char *queue, *path;
    Fd lock;
};

/*
 * Locks the whole queue, so that nobody finds a new ticket before it is locked and takes it for
 * dead.
 */
static Fd
lock_queue(const char *queue, GError **error)
{
    g_autofree char *path = g_strconcat(queue, ".lock", NULL);

    return files_lock(path, LOCK_EX, error);
}

QueuePosition *
resource_queue_join(const char *resource, GError **error)
{
    g_autofree char *name = text_file_name(resource);
    g_autofree char *queue = site_path("resources/%s.queue", name);
    g_auto(Fd) guard = files_make_folder(queue, error) ? lock_queue(queue, error) : -1;
    g_autofree char *path =
        g_strdup_printf("%s/%020" G_GINT64_FORMAT, queue, g_get_monotonic_time());
    Fd lock = guard >= 0 ? files_lock(path, LOCK_EX | LOCK_NB, error) : -1;

    if (lock < 0)
        return NULL;

    QueuePosition position = { g_steal_pointer(&queue), g_steal_pointer(&path), lock };

    return g_memdup2(&position, sizeof position);
}

void
resource_queue_leave(QueuePosition *position)
{
    unlink(position->path);
    close(position->lock);
    g_free(position->queue);
    g_free(position->path);
    g_free(position);
}

gboolean
resource_queue_is_first(const QueuePosition *position)
{
    g_auto(Fd) guard = lock_queue(position->queue, NULL);
    g_autoptr(GDir) queue = guard >= 0 ? g_dir_open(position->queue, 0, NULL) : NULL;

    for (const char *name; queue != NULL && (name = g_dir_read_name(queue)) != NULL;) {
        g_autofree char *path = g_build_filename(position->queue, name, NULL);

        if (strcmp(path, position->path) >= 0)
            continue;

        g_auto(Fd) abandoned = files_lock(path, LOCK_EX | LOCK_NB, NULL);

        if (abandoned < 0)
            return FALSE;
        unlink(path);
    }
    return queue != NULL;
}
