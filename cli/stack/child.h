/* One supervised process: Redis, the bus or a service. It is started again whenever it ends. */
#pragma once

#include <glib.h>

typedef struct {
    char *name;
    GPid pid; /* 0 while it is not running */
    guint restart;
    gint64 started_at;
    guint quick_deaths;
    gboolean stopping;
    gboolean restarted; /* set until the restart has been reported */
    /* For the supervisor; both are reset at each start. */
    gboolean seen_healthy;
    guint unhealthy_s;
} SupervisedChild;

/* Everything that can be started. NULL-terminated. */
extern const char *const child_names[];

SupervisedChild *child_start(const char *name, GError **error);

/* Signals its process group; for good, if `stopping` is set. */
void child_signal(SupervisedChild *child, int signal);

/* Kills it if it still lives. */
void child_free(SupervisedChild *child);

/* The pid that Redis or the bus was last started with here, or 0. */
GPid child_recorded_pid(const char *name);
