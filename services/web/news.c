/*
 * Each event is a whole view, so a page that reconnects has missed nothing: "live" from the store,
 * "night" from git, and "tick" with our clock and any trouble in reading either.
 */
#include "news.h"

#include "base/clock.h"
#include "base/text.h"
#include "jobs.h"
#include "views.h"

#define LIVE_PAUSE_MS 150
#define TICK_EVERY_MS (10 * SECOND_MS)
/* The user's own commits make no event. */
#define NIGHT_STALE_MS (30 * SECOND_MS)
/* Counting the night takes at most about a fifth of the time, however long the history. */
#define NIGHT_REST_FACTOR 4

struct News {
    Service *service;
    Http *http;
    char *live, *night; /* as last sent */
    char *store_trouble, *git_trouble;
    guint pause; /* a timer, after each look at the store */
    gboolean wanted_in_pause;
    gint64 ticked_at;

    Job *count;
    gboolean night_changed;
    gint64 count_started_at, count_ended_at;
};

News *
news_new(Service *service, Http *http)
{
    return g_memdup2(&(News){ service, http }, sizeof(News));
}

void
news_free(News *news)
{
    g_clear_pointer(&news->count, job_cancel);
    g_clear_handle_id(&news->pause, g_source_remove);
    g_free(news->live);
    g_free(news->night);
    g_free(news->store_trouble);
    g_free(news->git_trouble);
    g_free(news);
}

/* Writing is also how we learn that a page has gone. */
static void
send_tick(News *news)
{
    g_autoptr(json_t) tick = json_pack("{sI so}", "now", (json_int_t)clock_now(), "trouble",
                                       json_text(text_or(news->store_trouble, news->git_trouble)));
    g_autofree char *line = json_line(tick);

    news->ticked_at = clock_monotonic();
    http_broadcast(news->http, "tick", line);
}

static void
note_trouble(News *news, char **trouble, const GError *error)
{
    if (text_set(trouble, error != NULL ? error->message : NULL))
        send_tick(news);
}

static void
send_live(News *news)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Txn) txn = txn_begin(service_store(news->service));
    g_autoptr(json_t) live = views_live(txn, service_config(news->service));
    g_autofree char *line = json_line(live);

    if (txn_check(txn, &error) && text_set(&news->live, line))
        http_broadcast(news->http, "live", line);
    note_trouble(news, &news->store_trouble, error);
}

static void
on_counted(gpointer data, gconstpointer result, const GError *error)
{
    News *news = data;
    const WebAnswer *answer = result;

    news->count = NULL;
    news->count_ended_at = clock_monotonic();
    news->night_changed |= answer == NULL;
    if (answer != NULL && text_set(&news->night, answer->body))
        http_broadcast(news->http, "night", answer->body);
    note_trouble(news, &news->git_trouble, error);
}

static void
count_night_if_due(News *news)
{
    gint64 rested = clock_monotonic() - news->count_ended_at;
    gint64 took = news->count_ended_at - news->count_started_at;
    WebRequest request = WEB_REQUEST__INIT;

    if (news->count != NULL || rested < took * NIGHT_REST_FACTOR ||
        (!news->night_changed && rested < NIGHT_STALE_MS))
        return;
    request.config = (Config *)service_config(news->service);
    news->night_changed = FALSE;
    news->count_started_at = clock_monotonic();
    news->count =
        jobs_start(service_jobs(news->service), &night_job, &request, on_counted, NULL, news);
}

static gboolean
on_pause_over(gpointer data)
{
    News *news = data;

    news->pause = 0;
    if (news->wanted_in_pause)
        service_wake(news->service);
    return G_SOURCE_REMOVE;
}

void
news_step(News *news)
{
    news->wanted_in_pause = news->pause != 0;
    if (news->pause != 0 || !http_has_subscribers(news->http))
        return;
    news->pause = g_timeout_add(LIVE_PAUSE_MS, on_pause_over, news);
    if (clock_monotonic() - news->ticked_at >= TICK_EVERY_MS)
        send_tick(news);
    send_live(news);
    count_night_if_due(news);
}

gboolean
news_hear(News *news, const Event *event)
{
    news->night_changed |=
        event->transition != NULL || event->run != NULL || event_is(event, EVENT_ANY_NIGHT);
    return http_has_subscribers(news->http);
}

void
news_subscribe(News *news, Request *request)
{
    request_subscribe(request);
    send_tick(news);
    g_clear_pointer(&news->live, g_free);
    g_clear_pointer(&news->night, g_free);
    news->night_changed = TRUE;
    news->count_started_at = news->count != NULL ? news->count_started_at : news->count_ended_at;
    service_wake(news->service);
}
