/* A check that the gate has started, and the time that it spends waiting for shared resources. */
#pragma once

#include "runs/check_job.h"
#include "state.h"

typedef struct {
    RepoGate *gate;
    Job *job; /* NULL unless it is running */
    gint64 started_at;
    char *resource;      /* the one that it is waiting for, or NULL */
    gint64 waited_until; /* when its latest wait ended */
} ActiveCheck;

/*
 * Of `order`, only `commit`, `request`, `task` and `purpose` are read. `done` gets `check` as its
 * data, so an owner keeps the ActiveCheck as its first member. `done` must set `job` to NULL.
 */
void active_check_start(ActiveCheck *check, CheckOrder order, JobDone done);

/* A JobProgress for an ActiveCheck. */
void active_check_note_wait(gpointer data, gconstpointer progress);

void active_check_stop(ActiveCheck *check);

/*
 * From its start to the end of its latest wait. The heartbeat must not take that time for a stall.
 */
gint64 active_check_time_waited(const ActiveCheck *check);

void active_check_describe_wait(const ActiveCheck *check, GPtrArray *doing);
