/* The worker's side of a job. */
#include "process/job.h"

#include "base/error.h"
#include "process/frame.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

/* Longer than it takes the other services to give up on ours. */
#define SILENCE_S 14

static const JobKind *current;
static volatile sig_atomic_t silent_s;

static void
end_with_group(int signal G_GNUC_UNUSED)
{
    kill(0, SIGKILL);
}

static void
on_tick(int signal G_GNUC_UNUSED)
{
    silent_s = 0;
}

/* Silence is counted in alarms of one second, so a pause of the whole machine adds only one. */
static void
on_alarm(int signal)
{
    if (++silent_s >= SILENCE_S)
        end_with_group(signal);
    alarm(1);
}

static void
handle(int signal, void (*handler)(int))
{
    sigaction(signal, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_RESTART }, NULL);
}

static gboolean
receive_exactly(gpointer data, gsize size)
{
    for (gssize got; size > 0; size -= got, data = (char *)data + got) {
        got = TEMP_FAILURE_RETRY(read(JOB_SOCKET_FD, data, size));
        if (got <= 0)
            return FALSE;
    }
    return TRUE;
}

static JobFrame *
receive_frame(void)
{
    guint32 size;

    if (!receive_exactly(&size, sizeof size))
        return NULL;

    g_autofree guint8 *data = g_malloc(size);

    return receive_exactly(data, size) ? pb_unpack(PB_TYPE(job_frame), data, size) : NULL;
}

static void
send_frame(JobFrame frame, gconstpointer body)
{
    g_autoptr(GByteArray) buffer = g_byte_array_new();

    frame_append(buffer, frame, body);
    for (gssize at = 0, sent; at < buffer->len; at += sent) {
        sent = TEMP_FAILURE_RETRY(
            send(JOB_SOCKET_FD, buffer->data + at, buffer->len - at, MSG_NOSIGNAL));
        if (sent < 0)
            end_with_group(0);
    }
}

void
job_report(gconstpointer progress)
{
    JobFrame frame = JOB_FRAME__INIT;

    frame.kind = JOB_FRAME__KIND__PROGRESS;
    if (current != NULL)
        send_frame(frame, progress);
}

int
job_note_fd(void)
{
    return current != NULL ? JOB_SOCKET_FD : -1;
}

gpointer
job_receive_note(void)
{
    pb_autofree JobFrame *frame = receive_frame();

    if (frame == NULL) {
        end_with_group(0);
        return NULL;
    }
    return pb_unpack(current->note, frame->body.data, frame->body.len);
}

static void
serve(const JobKind *const *kinds, const JobFrame *frame)
{
    g_autoptr(GError) error = NULL;
    JobFrame answer = JOB_FRAME__INIT;

    while (*kinds != NULL && !g_str_equal((*kinds)->name, frame->job))
        kinds++;
    g_assert(*kinds != NULL);
    current = *kinds;

    pb_autofree ProtobufCMessage *request =
        pb_unpack(current->request, frame->body.data, frame->body.len);
    pb_autofree ProtobufCMessage *result = current->run(request, &error);

    current = NULL;
    answer.kind = result != NULL ? JOB_FRAME__KIND__RESULT : JOB_FRAME__KIND__ERROR;
    if (result == NULL) {
        answer.error = error->message;
        answer.error_code = error->domain == NIGHTSHIFT_ERROR ? error->code : ERROR_FAILED;
    }
    send_frame(answer, result);
}

int
job_worker_main(const JobKind *const *kinds)
{
    fcntl(JOB_SOCKET_FD, F_SETFD, FD_CLOEXEC);
    handle(SIGTERM, end_with_group);
    handle(SIGHUP, end_with_group);
    handle(SIGALRM, on_alarm);
    handle(JOB_TICK_SIGNAL, on_tick);
    alarm(1);

    for (JobFrame *frame; (frame = receive_frame()) != NULL; pb_free(frame))
        if (frame->kind == JOB_FRAME__KIND__REQUEST) /* A note can cross with the result. */
            serve(kinds, frame);
    return 0;
}
