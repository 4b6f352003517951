#include "check_job.h"

#include "base/text.h"
#include "check/run.h"
#include "task/task.h"

#define CHECKS_LOG "checks"
#define EXCERPT_BYTES 4000
#define SUMMARY_WIDTH 300

CheckResult *
check_job_not_run(const char *check, const char *summary, const char *output)
{
    CheckResult *result = pb_new(check_result);

    pb_set(&result->check, check);
    result->broken = CHECK_RESULT__BROKEN__CANNOT_RUN;
    result->summary = text_one_line(summary, SUMMARY_WIDTH);
    result->excerpt = text_tail(output, EXCERPT_BYTES);
    return result;
}

static void
write_log(gpointer log, const char *bytes, gsize size)
{
    logs_write(log, bytes, size);
}

static LogWriter *
open_log(const CheckOrder *order)
{
    g_autofree char *heading = g_strdup_printf(
        "check %s on %.12s (%s)", order->request->check->name, order->commit, order->purpose);

    return text_is_empty(order->task) ? logs_open(LOGS_SERVICE, CHECKS_LOG, heading)
                                      : logs_open(LOGS_TASK, order->task, heading);
}

static gpointer
run(gconstpointer request, GError **error)
{
    const CheckOrder *order = request;
    const RepoConfig *repo = config_repo(order->config, order->repo);
    g_autoptr(Slot) slot = slot_acquire(order->config, repo, SLOT_GATE, order->url, error);
    g_autoptr(LogWriter) log = open_log(order);
    const SlotStart start = { .commit = order->commit,
                              .target = order->target,
                              .watch = { .out = write_log, .data = log } };
    SandboxResult setup;

    if (slot == NULL || !slot_reset(slot, &start, &setup, error))
        return NULL;
    if (setup.status == 0)
        return check_run(slot, order->request, log, error);

    g_autofree char *summary = setup.end == SANDBOX_TIMED_OUT
                                   ? g_strdup("setup timed out")
                                   : g_strdup_printf("setup failed (exit %d)", setup.status);

    return check_job_not_run(order->request->check->name, summary, setup.tail);
}

const JobKind check_job = {
    .name = "check", .request = PB_TYPE(check_order), .result = PB_TYPE(check_result), .run = run
};
