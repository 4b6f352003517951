#include "job/context.h"

#include "base/clock.h"
#include "base/text.h"
#include "process/job.h"

#include <poll.h>

#define LONGEST_CHILD 200

gboolean
context_should_stop(LaneContext *lane)
{
    if (!lane->stop_asked && poll(&(struct pollfd){ job_note_fd(), POLLIN }, 1, 0) > 0) {
        pb_free(job_receive_note());
        lane->stop_asked = TRUE;
    }
    return lane->stop_asked;
}

static void
add_sandbox_progress(Activity *activity, const SandboxProgress *sandbox)
{
    g_autofree char *child = text_one_line(sandbox->child, LONGEST_CHILD);

    if (!text_is_empty(sandbox->waiting_for))
        pb_set(&activity->waiting_for, sandbox->waiting_for);
    pb_set(&activity->child, child);
    pb_set(&activity->holding, sandbox->acquired);
    pb_set(&activity->overdue, sandbox->overdue);
    /* Every change costs a write to the store, so long durations are rounded. */
    activity->child_ms = sandbox->child_ms - sandbox->child_ms % (10 * SECOND_MS);
    activity->held_ms = sandbox->acquired_ms;
}

void
context_report(LaneContext *lane, const Activity *activity, const SandboxProgress *sandbox,
               gboolean called, gboolean answered)
{
    const gint64 now = clock_monotonic();
    const gboolean is_urgent = lane->reported == NULL || lane->reported->called != called;

    if (!is_urgent && now < lane->reported_at + SECOND_MS)
        return;

    pb_autofree LaneProgress *progress = pb_new(lane_progress);

    progress->activity = pb_copy(activity);
    progress->called = called;
    progress->answered = answered;
    pb_set(&progress->activity->run, lane->order->run->id);
    if (sandbox != NULL)
        add_sandbox_progress(progress->activity, sandbox);
    slot_mask_message(lane->slot, progress);
    if (pb_equal(progress, lane->reported))
        return;
    job_report(progress);
    pb_set_message(&lane->reported, progress);
    lane->reported_at = now;
}

void
context_log(gpointer lane, const char *text, gsize size)
{
    g_autoptr(GString) masked =
        slot_mask_piece(((LaneContext *)lane)->slot, ((LaneContext *)lane)->unlogged, text, size);

    logs_write(((LaneContext *)lane)->log, masked->str, masked->len);
}

Limits
context_limits(const LaneContext *lane)
{
    const Run *run = lane->order->run;

    return (Limits){ .agent = lane->agent,
                     .budget = lane->order->config->budget,
                     .timeout_ms = run->timeout_ms > 0 ? run->timeout_ms : lane->agent->timeout_ms,
                     .cap_usd = run->reserved_usd,
                     .subscription = lane->order->subscription };
}
