#include "watchdog.h"

#include "fault/down.h"
#include "notify/notifier.h"
#include "task/night.h"

#define WATCHED "heartbeat"
/* A board that the CLI starts for a single command exits before this, and so sends nothing. */
#define STEP_IN_AFTER_S 2

struct HeartbeatWatchdog {
    Service *service;
    Notifier *notifier;
    gboolean is_beating;
    gboolean has_news;
    gboolean steps_in;
    guint64 last_seen, last_looked; /* ticks */
};

HeartbeatWatchdog *
watchdog_new(Service *service)
{
    return g_memdup2(&(HeartbeatWatchdog){ service, notifier_new(service), .has_news = TRUE },
                     sizeof(HeartbeatWatchdog));
}

void
watchdog_free(HeartbeatWatchdog *watchdog)
{
    notifier_free(watchdog->notifier);
    g_free(watchdog);
}

void
watchdog_hear(HeartbeatWatchdog *watchdog, const Event *event)
{
    notifier_hear(watchdog->notifier, event);
    watchdog->has_news |= event_is(event, EVENT_ANY_SERVICE);
}

static gboolean
look(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    HeartbeatWatchdog *watchdog = data;
    const GPtrArray *instances = txn_all(txn, instance);
    guint64 silence = service_ticks(watchdog->service) - watchdog->last_seen;

    watchdog->is_beating = down_count(instances, WATCHED, FALSE) > 0;
    watchdog->steps_in = FALSE;
    if (watchdog->is_beating || silence < STEP_IN_AFTER_S ||
        !night_is_under_way(txn_get(txn, night, STORE_CURRENT)))
        return TRUE;
    watchdog->steps_in = down_count(instances, WATCHED, TRUE) > 0 || silence >= DOWN_ABSENCE_S;
    if (watchdog->steps_in) {
        down_review(txn);
        down_report_absent(txn, WATCHED);
    }
    return TRUE;
}

void
watchdog_step(HeartbeatWatchdog *watchdog)
{
    guint64 now = service_ticks(watchdog->service);

    if (watchdog->is_beating || watchdog->last_looked == 0)
        watchdog->last_seen = now;
    if (watchdog->has_news || (!watchdog->is_beating && now != watchdog->last_looked))
        watchdog->has_news = !service_transact(watchdog->service, look, watchdog);
    watchdog->last_looked = now;
    if (watchdog->steps_in)
        notifier_step(watchdog->notifier);
}
