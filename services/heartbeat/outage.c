/*
 * Redis and the bus are watched through this service's own beats and pings; the other services
 * through their Instance records. Each outage gives one alert, even if the supervisor restarts the
 * server before we notice. While Redis is down no alert can be stored, so the user is notified
 * directly and the alert is recorded afterwards.
 */
#include "outage.h"

#include "fault/down.h"
#include "store/alerts.h"
#include "task/night.h"

#define BUS "bus"
#define MOST_BEATS_MISSED 1
#define MOST_PINGS_MISSED 4
/* A restart reported this soon after an outage that we saw is part of that outage. */
#define SAME_OUTAGE_S 10
#define REDIS_MESSAGE "Redis stopped answering; no work moves without it"

/* Agents are left out: a night of submitted branches has none. */
static const char *const needed[] = { "board", "gate" };

typedef struct {
    gboolean is_down;
    gboolean was_restarted; /* too quickly for us to see it down */
    gboolean unrecorded;    /* the store has yet to hear of either */
    guint64 quiet_until;
} ServerStatus;

struct Outages {
    Service *service;
    Notifier *notifier;
    ServerStatus redis, bus;
    gboolean has_news, is_timing;
    guint64 last_looked, last_seen[G_N_ELEMENTS(needed)]; /* ticks */
};

Outages *
outages_new(Service *service, Notifier *notifier)
{
    Outages *outages = g_new(Outages, 1);

    *outages = (Outages){ service, notifier, .bus.unrecorded = TRUE, .has_news = TRUE };
    return outages;
}

gboolean
outages_hear(Outages *outages, const Event *event)
{
    ServerStatus *server = g_str_equal(event->subject, DOWN_REDIS) ? &outages->redis
                           : g_str_equal(event->subject, BUS)      ? &outages->bus
                                                                   : NULL;

    if (!event_is(event, EVENT_ANY_SERVICE | EVENT_NIGHT_BEGIN))
        return FALSE;
    outages->has_news = TRUE;
    if (server != NULL && event_is(event, EVENT_SERVICE_LOST) && !server->is_down &&
        service_leads(outages->service) && service_ticks(outages->service) >= server->quiet_until)
        server->was_restarted = TRUE;
    return TRUE;
}

/* Returns whether an outage has just begun, or has come and gone unseen. */
static gboolean
observe(ServerStatus *server, gboolean is_down, guint64 now)
{
    gboolean is_new =
        (is_down && !server->is_down) || (server->was_restarted && !server->unrecorded);

    server->unrecorded |= is_new || is_down != server->is_down;
    if (is_down || server->is_down)
        server->quiet_until = now + SAME_OUTAGE_S;
    server->is_down = is_down;
    return is_new;
}

static void
record_servers(Txn *txn, const Outages *outages)
{
    const ServerStatus *bus = &outages->bus;

    if (outages->redis.unrecorded) {
        alerts_open(txn, ALERT__KIND__FAULT, DOWN_RULE, DOWN_REDIS, REDIS_MESSAGE);
        alerts_clear(txn, DOWN_RULE, DOWN_REDIS);
    }
    if (bus->is_down || bus->was_restarted)
        alerts_open(txn, ALERT__KIND__FAULT, DOWN_RULE, BUS,
                    "the bus stopped carrying messages; commands wait for it");
    if (!bus->is_down)
        alerts_clear(txn, DOWN_RULE, BUS);
}

static gboolean
update_alerts(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    Outages *outages = data;
    const GPtrArray *instances = txn_all(txn, instance);
    const gboolean at_work = night_is_under_way(txn_get(txn, night, STORE_CURRENT));
    const guint64 now = service_ticks(outages->service);
    const gboolean was_timing = outages->is_timing;

    record_servers(txn, outages);
    outages->is_timing = down_review(txn);
    for (gsize i = 0; i < G_N_ELEMENTS(needed); i++) {
        gboolean is_absent = at_work && down_count(instances, needed[i], FALSE) == 0;

        if (!is_absent || !was_timing)
            outages->last_seen[i] = now;
        if (now - outages->last_seen[i] >= DOWN_ABSENCE_S)
            down_report_absent(txn, needed[i]);
        outages->is_timing |= is_absent;
    }
    return TRUE;
}

void
outages_step(Outages *outages)
{
    const guint64 now = service_ticks(outages->service);
    const gboolean has_store = service_beats_missed(outages->service) == 0;
    const guint pings_missed = bus_pings_missed(service_bus(outages->service));

    if (observe(&outages->redis, service_beats_missed(outages->service) > MOST_BEATS_MISSED, now))
        notifier_tell_directly(outages->notifier, DOWN_RULE, DOWN_REDIS, REDIS_MESSAGE);
    observe(&outages->bus, pings_missed > MOST_PINGS_MISSED, now);
    /* News of a Redis restart travels over the bus, so it is late while the bus is down. */
    if (outages->bus.is_down && now < outages->redis.quiet_until)
        outages->redis.quiet_until = now + SAME_OUTAGE_S;

    outages->has_news |= outages->redis.unrecorded || outages->bus.unrecorded ||
                         (outages->is_timing && now != outages->last_looked);
    if (!has_store || !outages->has_news ||
        !service_transact(outages->service, update_alerts, outages))
        return;
    outages->last_looked = now;
    outages->has_news = outages->redis.unrecorded = outages->bus.unrecorded = FALSE;
    outages->redis.was_restarted = outages->bus.was_restarted = FALSE;
}
