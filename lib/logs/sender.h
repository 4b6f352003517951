/* A runner's log on its way to the hub, over the bus. Private to this folder. */
#pragma once

#include <glib.h>

typedef struct LogSender LogSender;

/* These block for a moment, so they are for jobs. NULL if there is no bus to be had. */
LogSender *log_sender_open(gboolean of_task, const char *name);
void log_sender_add(LogSender *sender, const char *data, gsize size);
void log_sender_close(LogSender *sender);
