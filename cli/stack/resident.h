/* A stack that stays up: under `run`, in the background for `up` and `web`, or under `serve`. */
#pragma once

#include "cli.h"

#include <signal.h>

/* Signals that ask the resident process to start the dashboard or the workers. */
#define RESIDENT_WEB_SIGNAL SIGUSR1
#define RESIDENT_WORK_SIGNAL SIGUSR2

typedef struct Resident Resident;

/* Opens `cli`'s own stack to other processes, and looks after it from the main context. */
Resident *resident_new(Cli *cli, GError **error);

/* The same for `serve`, with just one part. */
Resident *resident_new_serving(Cli *cli, const char *service, GError **error);

void resident_free(Resident *resident);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Resident, resident_free)

/*
 * Starts the services that work on tasks. Begin the night first, or they would use the last.
 */
gboolean resident_start_workers(Resident *resident, GError **error);

gboolean resident_is_working(const Resident *resident);

/* From now on, edits to the config file are put in force. */
void resident_follow_config(Resident *resident);

/* Runs the main context until SIGTERM or SIGINT. */
void resident_run_until_signal(void);
