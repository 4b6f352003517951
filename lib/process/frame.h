/* What jobs.c and worker.c agree on. A frame is its length as a guint32, then a JobFrame. */
#pragma once

#include "service.pb-c.h"

#include <glib.h>
#include <signal.h>

#define JOB_SOCKET_FD 3
#define JOB_TICK_SIGNAL SIGURG /* ignored by default, so it is safe before the worker is ready */

/* Appends `frame` to `buffer`, with `body` (or NULL) packed inside it. */
void frame_append(GByteArray *buffer, JobFrame frame, gconstpointer body);
