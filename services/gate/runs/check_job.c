#include "runs/check_job.h"

#include "base/text.h"
#include "check/run.h"
#include "logs/logs.h"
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

GateRun
check_job_event(GateRun run, const CheckResult *result)
{
    run.check = result->check;
    run.full = !result->partial;
    run.green = result->green;
    run.took_ms = result->took_ms;
    run.hosts = result->hosts;
    return run;
}

typedef struct {
    LogWriter *log;
    const Slot *slot;
    GString *unlogged; /* may be the start of a secret */
    gboolean waits;
} Watcher;

static void
write_log(gpointer data, const char *bytes, gsize size)
{
    const Watcher *watcher = data;
    g_autoptr(GString) masked = slot_mask_piece(watcher->slot, watcher->unlogged, bytes, size);

    logs_write(watcher->log, masked->str, masked->len);
}

static void
watcher_finish(Watcher *watcher)
{
    if (watcher->unlogged->len > 0)
        write_log(watcher, "", 0);
    g_string_free(watcher->unlogged, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Watcher, watcher_finish)

static gboolean
report_wait(gpointer data, const SandboxProgress *pulse)
{
    Watcher *watcher = data;
    const gboolean waits = !text_is_empty(pulse->waiting_for);
    CheckProgress wait = CHECK_PROGRESS__INIT;

    wait.resource = (char *)pulse->waiting_for;
    if (waits != watcher->waits)
        job_report(&wait);
    watcher->waits = waits;
    return TRUE;
}

LogWriter *
check_open_log(const char *task, const char *check, const char *object, const char *purpose)
{
    g_autofree char *heading = g_strdup_printf("check %s on %.12s (%s)", check, object, purpose);

    return text_is_empty(task) ? logs_open(LOGS_SERVICE, CHECKS_LOG, heading)
                               : logs_open(LOGS_TASK, task, heading);
}

CheckResult *
check_job_run(const CheckOrder *order, GError **error)
{
    const RepoConfig *repo = config_repo(order->config, order->repo);
    g_autoptr(Slot) slot = slot_acquire(order->config, repo, SLOT_GATE, order->url, error);
    g_autoptr(LogWriter) log =
        check_open_log(order->task, order->request->check->name, order->commit, order->purpose);
    g_auto(Watcher) watcher = { log, slot, g_string_new(NULL) };
    const SlotStart start = { .commit = order->commit,
                              .target = order->target,
                              .watch = {
                                  .out = write_log, .tick = report_wait, .data = &watcher } };
    SandboxResult setup;

    if (slot == NULL || !slot_reset(slot, &start, &setup, error))
        return NULL;
    if (setup.status == 0)
        return check_run(slot, order->request, &start.watch, error);

    g_autofree char *summary = setup.end == SANDBOX_TIMED_OUT
                                   ? g_strdup("setup timed out")
                                   : g_strdup_printf("setup failed (exit %d)", setup.status);

    CheckResult *result = check_job_not_run(order->request->check->name, summary, setup.tail);

    check_add_visits(result, slot);
    return result;
}

static gpointer
run(gconstpointer request, GError **error)
{
    return check_job_run(request, error);
}

const JobKind check_job = { .name = "check",
                            .request = PB_TYPE(check_order),
                            .result = PB_TYPE(check_result),
                            .progress = PB_TYPE(check_progress),
                            .run = run };
