/*
 * Each event is a whole view, so a page that reconnects has missed nothing: "live" from the store,
 * "night" from git, and "tick" with our clock and any trouble in reading either. A page that
 * misses a few ticks knows that it is out of touch.
 */
#include "push.h"

#include "base/clock.h"
#include "base/text.h"
#include "jobs.h"
#include "live_view.h"

#define LIVE_PAUSE_MS 150
#define TICK_EVERY_MS 1500
#define NIGHT_STALE_MS (30 * SECOND_MS)
/* Counting the night takes at most about a fifth of the time, however long the history. */
#define NIGHT_REST_FACTOR 4

struct PagePush {
    Service *service;
    Http *http;
    char *live, *night; /* as last sent */
    char *store_problem, *git_problem;
    guint pause; /* a timer, after each look at the store */
    gboolean wanted_in_pause;
    gint64 ticked_at;

    Job *look; /* at the targets' tips, with each tick: the user's own commits make no event */
    json_t *tips;

    Job *count;
    gboolean night_changed;
    gint64 count_started_at, count_ended_at;
};

PagePush *
push_new(Service *service, Http *http)
{
    return g_memdup2(&(PagePush){ service, http }, sizeof(PagePush));
}

void
push_free(PagePush *push)
{
    g_clear_pointer(&push->count, job_cancel);
    g_clear_pointer(&push->look, job_cancel);
    json_decref(push->tips);
    g_clear_handle_id(&push->pause, g_source_remove);
    g_free(push->live);
    g_free(push->night);
    g_free(push->store_problem);
    g_free(push->git_problem);
    g_free(push);
}

/* Writing is also how we learn that a page has gone. */
static void
send_tick(PagePush *push)
{
    g_autoptr(json_t) tick =
        json_pack("{sI so so}", "now", (json_int_t)clock_now(), "store_problem",
                  json_text(push->store_problem), "git_problem", json_text(push->git_problem));
    g_autofree char *line = json_line(tick);

    push->ticked_at = clock_monotonic();
    http_broadcast(push->http, "tick", line);
}

static void
note_problem(PagePush *push, char **problem, const GError *error)
{
    if (text_set(problem, error != NULL ? error->message : NULL))
        send_tick(push);
}

static void
send_live(PagePush *push)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Txn) txn = txn_begin(service_store(push->service));
    g_autoptr(json_t) live = live_view(txn, service_config(push->service), push->tips);
    g_autofree char *line = json_line(live);

    if (txn_check(txn, &error) && text_set(&push->live, line))
        http_broadcast(push->http, "live", line);
    note_problem(push, &push->store_problem, error);
}

static void
on_counted(gpointer data, gconstpointer result, const GError *error)
{
    PagePush *push = data;
    const WebAnswer *answer = result;

    push->count = NULL;
    push->count_ended_at = clock_monotonic();
    push->night_changed |= answer == NULL;
    if (answer != NULL && text_set(&push->night, answer->body))
        http_broadcast(push->http, "night", answer->body);
    note_problem(push, &push->git_problem, error);
}

static void
count_night_if_due(PagePush *push)
{
    gint64 rested = clock_monotonic() - push->count_ended_at;
    gint64 took = push->count_ended_at - push->count_started_at;
    WebRequest request = WEB_REQUEST__INIT;

    if (push->count != NULL || rested < took * NIGHT_REST_FACTOR ||
        (!push->night_changed && rested < NIGHT_STALE_MS))
        return;
    request.config = (Config *)service_config(push->service);
    push->night_changed = FALSE;
    push->count_started_at = clock_monotonic();
    push->count =
        jobs_start(service_jobs(push->service), &night_job, &request, on_counted, NULL, push);
}

static void
on_looked(gpointer data, gconstpointer result, const GError *error G_GNUC_UNUSED)
{
    PagePush *push = data;
    g_autoptr(json_t) before = push->tips;

    push->look = NULL;
    push->tips = result != NULL ? json_loads(((const WebAnswer *)result)->body, 0, NULL) : NULL;
    if (before != NULL && !json_equal(before, push->tips))
        push_recount(push);
}

static void
look_at_tips(PagePush *push)
{
    WebRequest request = WEB_REQUEST__INIT;

    request.config = (Config *)service_config(push->service);
    if (push->look == NULL)
        push->look =
            jobs_start(service_jobs(push->service), &tips_job, &request, on_looked, NULL, push);
}

static gboolean
on_pause_over(gpointer data)
{
    PagePush *push = data;

    push->pause = 0;
    if (push->wanted_in_pause)
        service_wake(push->service);
    return G_SOURCE_REMOVE;
}

void
push_step(PagePush *push)
{
    push->wanted_in_pause = push->pause != 0;
    if (push->pause != 0 || !http_has_subscribers(push->http))
        return;
    push->pause = g_timeout_add(LIVE_PAUSE_MS, on_pause_over, push);
    if (clock_monotonic() - push->ticked_at >= TICK_EVERY_MS) {
        send_tick(push);
        look_at_tips(push);
    }
    send_live(push);
    count_night_if_due(push);
}

gboolean
push_hear(PagePush *push, const Event *event)
{
    push->night_changed |= event->transition != NULL || event->run != NULL ||
                           event_is(event, EVENT_ANY_NIGHT | EVENT_ANY_SERVICE | EVENT_CONFIG);
    return http_has_subscribers(push->http);
}

void
push_recount(PagePush *push)
{
    push->night_changed = TRUE;
    service_wake(push->service);
}

void
push_subscribe(PagePush *push, PageRequest *request)
{
    if (!http_has_subscribers(push->http)) /* Nobody has looked for a while. */
        g_clear_pointer(&push->tips, json_decref);
    look_at_tips(push);
    request_subscribe(request);
    send_tick(push);
    g_clear_pointer(&push->live, g_free);
    g_clear_pointer(&push->night, g_free);
    push->night_changed = TRUE;
    push->count_started_at = push->count != NULL ? push->count_started_at : push->count_ended_at;
    service_wake(push->service);
}
