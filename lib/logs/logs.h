/* The logs of services and of tasks. Nobody else knows where or how they are kept. */
#pragma once

#include "service.pb-c.h"

#include <glib.h>

typedef enum { LOGS_SERVICE, LOGS_TASK } LogKind;

/* One run's part of a log. It keeps the start and the end of whatever it is given. */
typedef struct LogWriter LogWriter;

/* Appends to the log `name`, under a heading. A log that cannot be written stops no work. */
LogWriter *logs_open(LogKind kind, const char *name, const char *heading);
void logs_write(LogWriter *writer, const char *data, gsize size);
void logs_close(LogWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogWriter, logs_close)

/*
 * Up to `most` bytes from `*offset`, which is advanced; a negative one counts from the end. The
 * text is printable. NULL if there is no such log.
 */
char *logs_read(LogKind kind, const char *name, gint64 *offset, gsize most);

/* In bytes; 0 if there is no such log. */
gint64 logs_size(LogKind kind, const char *name);

/* Writes down what a runner on another machine has sent. */
void logs_receive(const LogChunk *chunk);

/* A descriptor for appending to a service's log, or -1. */
int logs_open_for_service(const char *name, GError **error);

/* Removes the task logs that nothing has written to for `age_ms`. */
void logs_prune(gint64 age_ms);
