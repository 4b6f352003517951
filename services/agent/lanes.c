/* The jobs behind this runner's claims. */
#include "runner.h"

#include "base/clock.h"
#include "base/list.h"
#include "job/lane.h"
#include "preset/rules.h"
#include "store/runs.h"
#include "task/task.h"

#define ACTIVITY_TICKS 2
#define SAVE_TICKS 30
#define REST_TICKS 10
#define STOP_PATIENCE_MS (5 * SECOND_MS)
#define STOPPED "it was stopped"

typedef struct {
    Runner *runner;
    Run *run;
    Job *job; /* NULL once there is a report */
    LaneProgress *progress;
    gboolean progress_is_new;
    gboolean listens;   /* for a stop, and then reports its work and its cost */
    guint64 kill_tick;  /* once it has been asked to stop */
    LaneReport *report; /* on its way to the store */
} Lane;

static void
lane_end(gpointer data)
{
    Lane *lane = data;

    g_ptr_array_remove(lane->runner->lanes, lane);
    pb_free(lane->run);
    pb_free(lane->progress);
    pb_free(lane->report);
    g_free(lane);
}

static gboolean
write_report(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const Lane *lane = data;

    settle_claim(txn, service_config(lane->runner->service), lane->run->lease->token, lane->report);
    return TRUE;
}

static void
deliver(Lane *lane, LaneReport *report)
{
    Runner *runner = lane->runner;

    lane->job = NULL;
    lane->report = report;
    if (runner->stopping) {
        service_transact(runner->service, write_report, lane);
        lane_end(lane);
    } else {
        service_deliver(runner->service, write_report, lane, lane_end);
    }
}

static void
on_done(gpointer data, gconstpointer result, const GError *error)
{
    Lane *lane = data;
    LaneReport *report =
        error != NULL ? settle_in_absence(INPUT__KIND__FAIL, error->message, lane->progress->called)
                      : pb_copy(result);

    if (report->machine_is_unfit)
        lane->runner->rest_until = service_ticks(lane->runner->service) + REST_TICKS;
    deliver(lane, report);
}

static void
on_progress(gpointer data, gconstpointer progress)
{
    Lane *lane = data;

    pb_set_message(&lane->progress, progress);
    lane->progress_is_new = TRUE;
}

void
lanes_start(Runner *runner, const LaneOrder *order)
{
    Lane *lane = g_new0(Lane, 1);

    lane->runner = runner;
    lane->run = pb_copy(order->run);
    lane->progress = pb_new(lane_progress);
    lane->listens = agent_has_tools(config_agent(order->config, order->run->agent));
    lane->job =
        jobs_start(service_jobs(runner->service), &lane_job, order, on_done, on_progress, lane);
    g_ptr_array_add(runner->lanes, lane);
}

gboolean
lanes_have(const Runner *runner, const char *token)
{
    FOR_EACH (Lane, lane, runner->lanes)
        if (g_str_equal(lane->run->lease->token, token))
            return TRUE;
    return FALSE;
}

static void
kill_job(Lane *lane)
{
    job_cancel(lane->job);
    deliver(lane, settle_in_absence(INPUT__KIND__INTERRUPT, STOPPED, lane->progress->called));
}

/* May end the lane. */
static void
stop(Lane *lane)
{
    const guint64 tick = service_ticks(lane->runner->service);

    if (lane->job == NULL)
        return;
    if (!lane->listens || (lane->kill_tick != 0 && tick >= lane->kill_tick)) {
        kill_job(lane);
    } else if (lane->kill_tick == 0) {
        lane->kill_tick = tick + SAVE_TICKS;
        job_send_note(lane->job, &(LaneStop)LANE_STOP__INIT);
    }
}

static gboolean
is_among(const Lane *lane, const GPtrArray *claimed)
{
    FOR_EACH (Run, run, claimed)
        if (run->lease != NULL && g_str_equal(run->lease->token, lane->run->lease->token))
            return TRUE;
    return FALSE;
}

static void
stop_the_unwanted(Runner *runner)
{
    g_autoptr(Txn) txn = txn_begin(service_store(runner->service));
    const GPtrArray *claimed = runs_claimed(txn);

    for (guint i = txn_check(txn, NULL) ? runner->lanes->len : 0; i-- > 0;)
        if (i < runner->lanes->len && !is_among(runner->lanes->pdata[i], claimed))
            stop(runner->lanes->pdata[i]);
}

static gboolean
write_activity(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    FOR_EACH (Lane, lane, ((Runner *)data)->lanes) {
        const Run *run = lane->progress_is_new ? txn_get(txn, run, lane->run->id) : NULL;

        if (run == NULL || run->done || !pb_equal(run->lease, lane->run->lease))
            continue;
        txn_put(txn, run->id, lane->progress->activity);
        if (lane->progress->answered)
            settle_got_through(txn, run->agent, run->started_at);
    }
    return TRUE;
}

void
lanes_tend(Runner *runner)
{
    const guint64 tick = service_ticks(runner->service);

    if (runner->lanes->len == 0)
        return;
    stop_the_unwanted(runner);
    if (tick < runner->activity_tick || !service_transact(runner->service, write_activity, runner))
        return;
    runner->activity_tick = tick + ACTIVITY_TICKS;
    FOR_EACH (Lane, lane, runner->lanes)
        lane->progress_is_new = FALSE;
}

static gboolean
on_patience_out(gpointer is_out)
{
    *(gboolean *)is_out = TRUE;
    return G_SOURCE_CONTINUE;
}

void
lanes_stop(Runner *runner)
{
    gboolean patience_is_out = FALSE;
    guint timer = g_timeout_add(STOP_PATIENCE_MS, on_patience_out, &patience_is_out);

    for (guint i = runner->lanes->len; i-- > 0;)
        stop(runner->lanes->pdata[i]);
    while (runner->lanes->len > 0 && !patience_is_out)
        g_main_context_iteration(NULL, TRUE);
    g_source_remove(timer);
    while (runner->lanes->len > 0)
        kill_job(runner->lanes->pdata[0]);
}
