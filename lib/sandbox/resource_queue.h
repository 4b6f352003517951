/*
 * A place in the queue for a resource, among all processes that share the state folder. A ticket
 * is a locked file named by its time, so it dies with its process.
 */
#pragma once

#include <glib.h>

typedef struct QueuePosition QueuePosition;

QueuePosition *resource_queue_join(const char *resource, GError **error);
void resource_queue_leave(QueuePosition *position);

/* Once true, it stays so. */
gboolean resource_queue_is_first(const QueuePosition *position);
