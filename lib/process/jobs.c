/* The service's side of a job. Nothing here blocks on a worker. */
#include "process/job.h"

#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "process/frame.h"
#include "process/process.h"

#include <errno.h>
#include <glib-unix.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define IDLE_TICKS 3
#define READ_SIZE 65536

/* A worker, and the job that it is on, if any. */
struct Job {
    Jobs *jobs;
    GPid pid; /* also its process group; ours until we reap it */
    Fd socket;
    guint reader, writer;
    GByteArray *in, *out;
    guint idle_ticks;

    const JobKind *kind; /* NULL while idle */
    JobDone done;
    JobProgress progress;
    gpointer data;
    GError *start_error;
};

struct Jobs {
    GPtrArray *workers;
};

static void
on_reaped(GPid pid G_GNUC_UNUSED, int status G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED)
{
}

static void
worker_clear(gpointer data)
{
    Job *worker = data;

    g_byte_array_unref(worker->in);
    g_byte_array_unref(worker->out);
    g_clear_error(&worker->start_error);
}

static void
worker_release(Job *worker)
{
    g_rc_box_release_full(worker, worker_clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, worker_release)

static void
worker_end(gpointer data)
{
    Job *worker = data;

    g_clear_handle_id(&worker->reader, g_source_remove);
    g_clear_handle_id(&worker->writer, g_source_remove);
    if (worker->pid != 0) {
        kill(-worker->pid, SIGKILL);
        g_child_watch_add(worker->pid, on_reaped, NULL);
    }
    if (worker->socket >= 0)
        close(worker->socket);
    worker->kind = NULL;
    worker_release(worker);
}

Jobs *
jobs_new(void)
{
    Jobs *jobs = g_new0(Jobs, 1);

    jobs->workers = g_ptr_array_new_with_free_func(worker_end);
    return jobs;
}

void
jobs_free(Jobs *jobs)
{
    FOR_EACH (Job, worker, jobs->workers) {
        if (worker->pid == 0)
            continue;
        kill(-worker->pid, SIGKILL);
        process_wait(worker->pid, 0, NULL);
        worker->pid = 0;
    }
    g_ptr_array_unref(jobs->workers);
    g_free(jobs);
}

void
job_cancel(Job *job)
{
    g_ptr_array_remove(job->jobs->workers, job);
}

void
jobs_tick(Jobs *jobs)
{
    FOR_EACH (Job, worker, jobs->workers) {
        if (worker->pid == 0)
            continue;
        kill(worker->pid, JOB_TICK_SIGNAL);
        if (worker->kind == NULL && ++worker->idle_ticks == IDLE_TICKS)
            shutdown(worker->socket, SHUT_WR); /* It exits, and we read the end of its socket. */
    }
}

static void
fail_job(Job *worker, const GError *error)
{
    JobDone done = worker->kind != NULL ? worker->done : NULL;
    gpointer data = worker->data;

    job_cancel(worker);
    if (done != NULL)
        done(data, NULL, error);
}

static void
deliver(Job *worker, const JobFrame *frame)
{
    const JobKind *kind = worker->kind;
    gboolean ends = frame->kind != JOB_FRAME__KIND__PROGRESS;
    g_autoptr(GError) error = NULL;
    pb_autofree ProtobufCMessage *body = NULL;

    if (frame->kind == JOB_FRAME__KIND__ERROR)
        g_set_error_literal(&error, NIGHTSHIFT_ERROR, frame->error_code, frame->error);
    else
        body = pb_unpack(ends ? kind->result : kind->progress, frame->body.data, frame->body.len);

    if (ends) {
        worker->kind = NULL;
        worker->idle_ticks = 0;
        worker->done(worker->data, body, error);
    } else if (worker->progress != NULL) {
        worker->progress(worker->data, body);
    }
}

static JobFrame *
take_frame(GByteArray *in)
{
    guint32 size;

    if (in->len < sizeof size)
        return NULL;
    memcpy(&size, in->data, sizeof size);
    if (in->len - sizeof size < size)
        return NULL;

    JobFrame *frame = pb_unpack(PB_TYPE(job_frame), in->data + sizeof size, size);

    g_byte_array_remove_range(in, 0, sizeof size + size);
    return frame;
}

static gboolean
on_readable(int socket, GIOCondition condition G_GNUC_UNUSED, gpointer data)
{
    g_autoptr(Job) worker = g_rc_box_acquire(data); /* A handler may cancel it. */
    guint8 chunk[READ_SIZE];
    gssize got = recv(socket, chunk, sizeof chunk, MSG_DONTWAIT);

    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR)) {
        g_autoptr(GError) error = NULL;

        fail(&error, ERROR_FAILED, "the job's process (pid %d) died", worker->pid);
        fail_job(worker, error);
        return G_SOURCE_REMOVE;
    }
    g_byte_array_append(worker->in, chunk, (guint)MAX(got, 0));
    for (JobFrame *frame; worker->kind != NULL && (frame = take_frame(worker->in)); pb_free(frame))
        deliver(worker, frame);
    return G_SOURCE_CONTINUE;
}

static gboolean
on_writable(int socket, GIOCondition condition G_GNUC_UNUSED, gpointer data)
{
    Job *worker = data;
    gssize sent = send(socket, worker->out->data, worker->out->len, MSG_DONTWAIT | MSG_NOSIGNAL);

    if (sent < 0 && errno != EAGAIN && errno != EINTR)
        sent = worker->out->len; /* It is dead, as the reader is about to find. */
    g_byte_array_remove_range(worker->out, 0, (guint)MAX(sent, 0));
    if (worker->out->len == 0)
        worker->writer = 0;
    return worker->out->len > 0;
}

static void
send_frame(Job *worker, JobFrame__Kind kind, gconstpointer body)
{
    JobFrame frame = JOB_FRAME__INIT;

    frame.kind = kind;
    frame.job = (char *)worker->kind->name;
    frame_append(worker->out, frame, body);
    if (worker->pid != 0 && worker->writer == 0 && on_writable(worker->socket, G_IO_OUT, worker))
        worker->writer = g_unix_fd_add(worker->socket, G_IO_OUT, on_writable, worker);
}

void
job_send_note(Job *job, gconstpointer note)
{
    send_frame(job, JOB_FRAME__KIND__NOTE, note);
}

static gboolean
spawn(Job *worker, GError **error)
{
    /* Through /proc, so that it is this very program even after an upgrade or a rebuild. */
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    int pair[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0)
        return fail_errno(error, "cannot start a job");

    g_auto(Fd) theirs = pair[1];

    worker->socket = pair[0];
    worker->pid = process_start(&(ProcessSpec){ .argv = ARGV(self, JOB_WORKER_ARGUMENT),
                                                .program = "/proc/self/exe",
                                                .err = STDERR_FILENO,
                                                .channel = theirs,
                                                .group = PROCESS_OWN_GROUP,
                                                .death_signal = SIGTERM },
                                error);
    return worker->pid != 0;
}

static gboolean
report_failed_start(gpointer data)
{
    g_autoptr(Job) worker = g_rc_box_acquire(data);

    fail_job(worker, worker->start_error);
    return G_SOURCE_REMOVE;
}

static Job *
find_worker(Jobs *jobs)
{
    FOR_EACH (Job, idle, jobs->workers)
        if (idle->kind == NULL && idle->idle_ticks < IDLE_TICKS)
            return idle;

    Job *worker = g_rc_box_new0(Job);

    worker->jobs = jobs;
    worker->socket = -1;
    worker->in = g_byte_array_new();
    worker->out = g_byte_array_new();
    worker->reader = spawn(worker, &worker->start_error)
                         ? g_unix_fd_add(worker->socket, G_IO_IN | G_IO_HUP, on_readable, worker)
                         : g_idle_add(report_failed_start, worker);
    g_ptr_array_add(jobs->workers, worker);
    return worker;
}

Job *
jobs_start(Jobs *jobs, const JobKind *kind, gconstpointer request, JobDone done,
           JobProgress progress, gpointer data)
{
    Job *job = find_worker(jobs);

    job->kind = kind;
    job->done = done;
    job->progress = progress;
    job->data = data;
    send_frame(job, JOB_FRAME__KIND__REQUEST, request);
    return job;
}
