/*
 * Jobs: whatever is too slow for a service's loop runs as plain blocking code in a worker, which
 * is the same executable in a process group of its own. A worker kills that group when its service
 * dies or stops ticking. One that finishes is kept for a few seconds for the next job, so a job
 * must leave no state behind in its process.
 */
#pragma once

#include "base/pb.h"

typedef struct {
    const char *name;
    PbType request, result;
    PbType progress, note; /* optional: to and from the service while the job runs */
    /* In the worker. Returns a result on the heap, or NULL with an error. */
    gpointer (*run)(gconstpointer request, GError **error);
} JobKind;

/* In the service. */

typedef struct Jobs Jobs;
typedef struct Job Job;

/* Messages are lent. JobDone gets one of `result` and `error`, and its Job is gone by then. */
typedef void (*JobDone)(gpointer data, gconstpointer result, const GError *error);
typedef void (*JobProgress)(gpointer data, gconstpointer progress);

Jobs *jobs_new(void);

/* Kills all workers, and calls nobody. */
void jobs_free(Jobs *jobs);

/* Once a second: tells the workers that the service lives, and retires idle ones. */
void jobs_tick(Jobs *jobs);

/* `done` is called once, and never from within this call. `progress` may be NULL. */
Job *jobs_start(Jobs *jobs, const JobKind *kind, gconstpointer request, JobDone done,
                JobProgress progress, gpointer data);

/* Kills the job with all that it started. `done` is not called. */
void job_cancel(Job *job);

void job_send_note(Job *job, gconstpointer note);

/* In the worker. */

#define JOB_WORKER_ARGUMENT "--worker"

/* Serves requests for `kinds` (NULL-terminated) until the service closes the socket. */
int job_worker_main(const JobKind *const *kinds);

void job_report(gconstpointer progress);

/* Readable when job_receive_note() will not block; -1 outside a worker. */
int job_note_fd(void);
gpointer job_receive_note(void);
