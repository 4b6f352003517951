#include "job/bench.h"

#include "base/clock.h"
#include "base/text.h"
#include "process/job.h"

#include <poll.h>

#define LONGEST_CHILD 200

gboolean
bench_should_stop(Bench *bench)
{
    if (!bench->stop_asked && poll(&(struct pollfd){ job_note_fd(), POLLIN }, 1, 0) > 0) {
        pb_free(job_receive_note());
        bench->stop_asked = TRUE;
    }
    return bench->stop_asked;
}

static void
add_pulse(Activity *activity, const SandboxProgress *pulse)
{
    g_autofree char *child = text_one_line(pulse->child, LONGEST_CHILD);

    if (!text_is_empty(pulse->waiting_for))
        pb_set(&activity->waiting_for, pulse->waiting_for);
    pb_set(&activity->child, child);
    pb_set(&activity->holding, pulse->acquired);
    pb_set(&activity->overdue, pulse->overdue);
    /* Each change is a write to the store, so a long age is told coarsely. */
    activity->child_ms = pulse->child_ms - pulse->child_ms % (10 * SECOND_MS);
    activity->held_ms = pulse->acquired_ms;
}

void
bench_report(Bench *bench, const Activity *activity, const SandboxProgress *pulse, gboolean called,
             gboolean answered)
{
    const gint64 now = clock_monotonic();
    const gboolean is_urgent = bench->reported == NULL || bench->reported->called != called;

    if (!is_urgent && now < bench->reported_at + SECOND_MS)
        return;

    pb_autofree LaneProgress *progress = pb_new(lane_progress);

    progress->activity = pb_copy(activity);
    progress->called = called;
    progress->answered = answered;
    pb_set(&progress->activity->run, bench->order->run->id);
    if (pulse != NULL)
        add_pulse(progress->activity, pulse);
    if (pb_equal(progress, bench->reported))
        return;
    job_report(progress);
    pb_set_message(&bench->reported, progress);
    bench->reported_at = now;
}

void
bench_log(gpointer bench, const char *text, gsize size)
{
    logs_write(((Bench *)bench)->log, text, size);
}

Limits
bench_limits(const Bench *bench)
{
    const Run *run = bench->order->run;

    return (Limits){ .agent = bench->agent,
                     .budget = bench->order->config->budget,
                     .timeout_ms = run->timeout_ms > 0 ? run->timeout_ms : bench->agent->timeout_ms,
                     .cap_usd = run->reserved_usd,
                     .subscription = bench->order->subscription };
}
