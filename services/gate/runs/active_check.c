#include "runs/active_check.h"

#include "base/clock.h"
#include "base/text.h"

void
active_check_note_wait(gpointer data, gconstpointer progress)
{
    ActiveCheck *check = data;

    text_set(&check->resource, text_or(((const CheckProgress *)progress)->resource, NULL));
    check->waited_until = clock_now();
    service_wake(check->gate->service);
}

void
active_check_start(ActiveCheck *check, CheckOrder order, JobDone done)
{
    const RepoGate *gate = check->gate;

    order.config = gate->config;
    order.repo = gate->name;
    order.url = gate->round.url;
    order.target = gate->queue.base;
    check->started_at = clock_now();
    check->job = jobs_start(service_jobs(gate->service), &check_job, &order, done,
                            active_check_note_wait, check);
}

void
active_check_stop(ActiveCheck *check)
{
    g_clear_pointer(&check->job, job_cancel);
    g_clear_pointer(&check->resource, g_free);
}

gint64
active_check_time_waited(const ActiveCheck *check)
{
    return MAX((check->resource != NULL ? clock_now() : check->waited_until) - check->started_at,
               0);
}

void
active_check_describe_wait(const ActiveCheck *check, GPtrArray *doing)
{
    if (check->resource != NULL)
        g_ptr_array_add(doing, g_strconcat("waiting for ", check->resource, NULL));
}
