/*
 * Starts, watches and stops the job behind each of this runner's claims.
 *
 * Every claim must end in finish_claim(), or its lane and budget stay reserved. So a job that
 * crashes or is killed gets a fallback report, and so does a claim whose runner has died. A job
 * that has a working copy is first asked to stop, so that it can save its work, and is killed only
 * if it does not.
 */
#include "runner.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/site.h"
#include "job/lane.h"
#include "preset/rules.h"
#include "store/instances.h"
#include "store/runs.h"
#include "task/task.h"

#define ACTIVITY_TICKS 2
#define SAVE_TICKS 30
#define PAUSE_TICKS 10
#define STOP_GRACE_MS (5 * SECOND_MS)
#define STOPPED "it was stopped"

typedef struct {
    AgentRunner *runner;
    Run *run;
    Job *job; /* NULL once there is a report */
    LaneProgress *progress;
    gboolean progress_is_new;
    /* Whether the job obeys a request to stop, and then reports its work and its cost. */
    gboolean listens;
    guint64 kill_tick;  /* once it has been asked to stop */
    LaneReport *report; /* on its way to the store */
} ActiveLane;

static void
lane_end(gpointer data)
{
    ActiveLane *lane = data;

    g_ptr_array_remove(lane->runner->lanes, lane);
    pb_free(lane->run);
    pb_free(lane->progress);
    pb_free(lane->report);
    g_free(lane);
}

static gboolean
write_report(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const ActiveLane *lane = data;

    finish_claim(txn, service_config(lane->runner->service), lane->run->lease->token, lane->report);
    return TRUE;
}

static void
deliver(ActiveLane *lane, LaneReport *report)
{
    AgentRunner *runner = lane->runner;

    lane->job = NULL;
    lane->report = report;
    if (runner->stopping) {
        service_transact(runner->service, write_report, lane);
        lane_end(lane);
    } else {
        service_deliver(runner->service, write_report, lane, lane_end);
    }
}

/*
 * A run fails in all sorts of ways once its slot has been moved from under it. None is its fault.
 */
static void
excuse_if_checkout_is_gone(LaneReport *report)
{
    g_autoptr(GError) gone = NULL;

    if (report->input->kind != INPUT__KIND__FAIL || site_check_present(&gone))
        return;
    report->input->kind = INPUT__KIND__INTERRUPT;
    report->input->wait = WAIT__TARGET_REFUSES;
    pb_set(&report->input->reason, gone->message);
    pb_clear(&report->input->failure);
}

static void
on_done(gpointer data, gconstpointer result, const GError *error)
{
    ActiveLane *lane = data;
    LaneReport *report = error != NULL ? finish_fallback_report(INPUT__KIND__FAIL, error->message,
                                                                lane->progress->called)
                                       : pb_copy(result);

    excuse_if_checkout_is_gone(report);
    if (report->machine_is_unfit)
        lane->runner->paused_until = service_ticks(lane->runner->service) + PAUSE_TICKS;
    deliver(lane, report);
}

static void
on_progress(gpointer data, gconstpointer progress)
{
    ActiveLane *lane = data;

    pb_set_message(&lane->progress, progress);
    lane->progress_is_new = TRUE;
}

void
lanes_start(AgentRunner *runner, const LaneOrder *order)
{
    ActiveLane *lane = g_new0(ActiveLane, 1);

    lane->runner = runner;
    lane->run = pb_copy(order->run);
    lane->progress = pb_new(lane_progress);
    lane->listens = agent_has_tools(config_agent(order->config, order->run->agent));
    lane->job =
        jobs_start(service_jobs(runner->service), &lane_job, order, on_done, on_progress, lane);
    g_ptr_array_add(runner->lanes, lane);
}

static gboolean
lanes_have(const AgentRunner *runner, const char *token)
{
    FOR_EACH (ActiveLane, lane, runner->lanes)
        if (g_str_equal(lane->run->lease->token, token))
            return TRUE;
    return FALSE;
}

static LaneReport *
report_on_lost(const Roster__Claim *claim)
{
    g_autofree char *ref = lane_attempt_ref(claim->task, claim->lease->token);
    LaneReport *report =
        finish_fallback_report(INPUT__KIND__FAIL, "its runner died or froze", TRUE);

    if (claim->role == RUN__ROLE__WORK)
        pb_setf(&report->input->notes,
                "## Work by %s\n\nIts runner died or froze. Whatever it had changed is saved as %s "
                "before its working copy is used again.",
                claim->agent, ref);
    return report;
}

/* NULL if somebody is working on it. */
static LaneReport *
report_on_abandoned(Txn *txn, const AgentRunner *runner, const Roster__Claim *claim)
{
    if (!lease_is_mine(txn, claim->lease))
        return lease_is_free(txn, claim->lease) ? report_on_lost(claim) : NULL;
    /* A claim of ours without a job comes from a commit that succeeded but whose reply was lost. */
    return lanes_have(runner, claim->lease->token)
               ? NULL
               : finish_fallback_report(INPUT__KIND__INTERRUPT, "it was never started", FALSE);
}

void
lanes_recover_abandoned(Txn *txn, const AgentRunner *runner)
{
    const Roster *roster = roster_get(txn);

    for (gsize i = roster->n_claims; i-- > 0;) {
        const Lease *lease = roster->claims[i]->lease;
        pb_autofree LaneReport *report = report_on_abandoned(txn, runner, roster->claims[i]);

        if (report != NULL)
            finish_claim(txn, service_config(runner->service), lease->token, report);
    }
}

static void
kill_job(ActiveLane *lane)
{
    job_cancel(lane->job);
    deliver(lane, finish_fallback_report(INPUT__KIND__INTERRUPT, STOPPED, lane->progress->called));
}

/* May end the lane. */
static void
stop(ActiveLane *lane)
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
is_wanted(const ActiveLane *lane, const GPtrArray *claimed)
{
    FOR_EACH (Run, run, claimed)
        if (run->lease != NULL && g_str_equal(run->lease->token, lane->run->lease->token))
            return !run->interrupted;
    return FALSE;
}

static void
stop_the_unwanted(AgentRunner *runner)
{
    g_autoptr(Txn) txn = txn_begin(service_store(runner->service));
    const GPtrArray *claimed = runs_claimed(txn);

    for (guint i = txn_check(txn, NULL) ? runner->lanes->len : 0; i-- > 0;)
        if (i < runner->lanes->len && !is_wanted(runner->lanes->pdata[i], claimed))
            stop(runner->lanes->pdata[i]);
}

static gboolean
write_activity(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    FOR_EACH (ActiveLane, lane, ((AgentRunner *)data)->lanes) {
        const Run *run = lane->progress_is_new ? txn_get(txn, run, lane->run->id) : NULL;

        if (run == NULL || run->done || !pb_equal(run->lease, lane->run->lease))
            continue;
        txn_put(txn, run->id, lane->progress->activity);
        if (lane->progress->answered)
            finish_outage(txn, run->agent, run->started_at);
    }
    return TRUE;
}

void
lanes_step(AgentRunner *runner)
{
    const guint64 tick = service_ticks(runner->service);

    if (runner->lanes->len == 0)
        return;
    stop_the_unwanted(runner);
    if (tick < runner->activity_tick || !service_transact(runner->service, write_activity, runner))
        return;
    runner->activity_tick = tick + ACTIVITY_TICKS;
    FOR_EACH (ActiveLane, lane, runner->lanes)
        lane->progress_is_new = FALSE;
}

static gboolean
on_grace_over(gpointer is_over)
{
    *(gboolean *)is_over = TRUE;
    return G_SOURCE_CONTINUE;
}

void
lanes_stop(AgentRunner *runner)
{
    gboolean grace_is_over = FALSE;
    guint timer = g_timeout_add(STOP_GRACE_MS, on_grace_over, &grace_is_over);

    for (guint i = runner->lanes->len; i-- > 0;)
        stop(runner->lanes->pdata[i]);
    while (runner->lanes->len > 0 && !grace_is_over)
        g_main_context_iteration(NULL, TRUE);
    g_source_remove(timer);
    while (runner->lanes->len > 0)
        kill_job(runner->lanes->pdata[0]);
}
