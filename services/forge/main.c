/* The forge: labelled issues in; comments and closings out. It changes tasks only by command. */
#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "github/github.h"
#include "poll_job.h"
#include "schedule.h"
#include "store/alerts.h"
#include "task/task.h"
#include "tickets.h"
#include "updates.h"

#define NAME GITHUB_ALERT_SUBJECT

typedef struct {
    Service *service;
    PollSchedule schedule;
    UpdateQueue updates;
    Config *config;     /* of the poll under way, or NULL */
    PollResult *result; /* its result, while the updates are carried out */
    char *night;        /* that the last poll was for */
    char *error;        /* of the last poll */
    gboolean opening;
    guint64 heard, reported; /* sequence numbers of events */
    guint64 reported_at;     /* in ticks */
} Forge;

static gboolean
report_health(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const Forge *forge = data;
    const PollResult *result = forge->result;

    if (text_is_empty(result->error))
        alerts_clear(txn, GITHUB_ALERT_RULE, NAME);
    else if (forge->schedule.needs_alert)
        alerts_open(txn, result->refused ? ALERT__KIND__PERSON : ALERT__KIND__FAULT,
                    GITHUB_ALERT_RULE, NAME, "%s", result->error);
    else if (result->limited_ms > 0)
        txn_emit(txn, EVENT_GITHUB_LIMIT, NAME, "%s", result->error)->notable = TRUE;
    return TRUE;
}

static void
end_poll(gpointer data, const GError *error)
{
    Forge *forge = data;
    PollResult *result = forge->result;

    if (error != NULL) {
        pb_set(&result->error, error->message);
        result->refused = error_is(error, ERROR_INVALID);
    }
    if (!text_is_empty(result->error))
        g_message("%s", result->error);
    text_set(&forge->error, result->error);
    schedule_after(&forge->schedule, result, forge->config->github->poll_ms, clock_monotonic());
    forge->opening &= !text_is_empty(result->error);
    service_transact(forge->service, report_health, forge);
    pb_clear(&forge->result);
    pb_clear(&forge->config);
    service_wake(forge->service);
}

static void
on_polled(gpointer data, gconstpointer result, const GError *error)
{
    Forge *forge = data;

    forge->result = result != NULL ? pb_copy(result) : pb_new(poll_result);
    if (result != NULL)
        updates_start(&forge->updates, forge->config, result);
    else
        end_poll(forge, error);
}

static void
start_poll(Forge *forge, Txn *txn, const Night *night)
{
    const Config *config = service_config(forge->service);
    pb_autofree PollRequest *request = tickets_gather(txn, config);

    if (!txn_check(txn, NULL))
        return;
    request->takes_in = !night->draining;
    request->opening = forge->opening;
    forge->schedule.owed = FALSE;
    forge->config = pb_copy(config);
    jobs_start(service_jobs(forge->service), &poll_job, request, on_polled, NULL, forge);
}

static gboolean
store_progress(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const Forge *forge = data;
    Chore chore = CHORE__INIT;

    chore.name = NAME;
    chore.night = forge->night;
    chore.heard = forge->heard;
    txn_put(txn, NAME, &chore);
    if (forge->schedule.owed)
        alerts_open(txn, ALERT__KIND__FAULT, GITHUB_ALERT_RULE, NAME, "%s",
                    text_or(forge->error, "GitHub's rate limit outlasts the night"));
    return TRUE;
}

/* The board ends no night until this has caught up with the last thing that happened to a task. */
static void
let_night_end(Forge *forge)
{
    guint64 ticks = service_ticks(forge->service);

    if (forge->reported == forge->heard || forge->reported_at == ticks)
        return;
    forge->reported_at = ticks;
    if (service_transact(forge->service, store_progress, forge))
        forge->reported = forge->heard;
}

static void
step(gpointer state)
{
    Forge *forge = state;
    g_autoptr(Txn) txn = txn_begin(service_store(forge->service));
    const Night *night = txn_get(txn, night, STORE_CURRENT);
    gint64 now = clock_monotonic();

    if (night == NULL || night->ended_at != 0 || forge->config != NULL ||
        github_project(service_config(forge->service)) == NULL)
        return;
    if (g_strcmp0(forge->night, night->id) != 0) {
        text_set(&forge->night, night->id);
        forge->schedule = (PollSchedule){ .owed = TRUE };
        forge->opening = TRUE;
        forge->reported = 0;
    }
    if (night->until_at != 0 && !schedule_delays_night(&forge->schedule, night->draining, now))
        let_night_end(forge);
    if (schedule_is_due(&forge->schedule, now))
        start_poll(forge, txn, night);
}

static gboolean
hear(gpointer state, const Event *event)
{
    Forge *forge = state;
    const Transition *moved = event->transition;
    gboolean news = (moved != NULL && state_is_in(moved->to, STATES_AT_REST)) ||
                    event_is(event, EVENT_CONFIG | EVENT_NIGHT_BEGIN);

    forge->heard = event->sequence;
    forge->schedule.owed |= news;
    return news;
}

static gpointer
create(Service *service)
{
    Forge *forge = g_new0(Forge, 1);

    forge->service = service;
    forge->updates = (UpdateQueue){ .service = service, .done = end_poll, .data = forge };
    forge->heard = service_first_sequence(service);
    return forge;
}

static void
destroy(gpointer state)
{
    Forge *forge = state;

    updates_clear(&forge->updates);
    pb_free(forge->config);
    pb_free(forge->result);
    g_free(forge->night);
    g_free(forge->error);
    g_free(forge);
}

int
main(int argc, char **argv)
{
    static const JobKind *const jobs[] = { &poll_job, NULL };
    static const ServiceClass class = {
        .name = NAME,
        .has_one_leader = TRUE,
        .jobs = jobs,
        .create = create,
        .hear = hear,
        .step = step,
        .destroy = destroy,
    };

    return service_main(&class, argc, argv);
}
