#include "guard.h"

#include "fault/down.h"
#include "notify/notifier.h"
#include "task/night.h"

#define WATCHED "heartbeat"
/* A board that the CLI starts for one command is gone sooner, and so sends nothing. */
#define STEP_IN_AFTER_S 2

struct Guard {
    Service *service;
    Notifier *notifier;
    gboolean is_beating;
    gboolean has_news;
    gboolean steps_in;
    guint64 last_seen, last_looked; /* ticks */
};

Guard *
guard_new(Service *service)
{
    return g_memdup2(&(Guard){ service, notifier_new(service), .has_news = TRUE }, sizeof(Guard));
}

void
guard_free(Guard *guard)
{
    notifier_free(guard->notifier);
    g_free(guard);
}

void
guard_hear(Guard *guard, const Event *event)
{
    notifier_hear(guard->notifier, event);
    guard->has_news |= event_is(event, EVENT_ANY_SERVICE);
}

static gboolean
look(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    Guard *guard = data;
    const GPtrArray *instances = txn_all(txn, instance);
    guint64 silence = service_ticks(guard->service) - guard->last_seen;

    guard->is_beating = down_count(instances, WATCHED, FALSE) > 0;
    guard->steps_in = FALSE;
    if (guard->is_beating || silence < STEP_IN_AFTER_S ||
        !night_is_under_way(txn_get(txn, night, STORE_CURRENT)))
        return TRUE;
    guard->steps_in = down_count(instances, WATCHED, TRUE) > 0 || silence >= DOWN_ABSENCE_S;
    if (guard->steps_in) {
        down_review(txn);
        down_report_absent(txn, WATCHED);
    }
    return TRUE;
}

void
guard_step(Guard *guard)
{
    guint64 now = service_ticks(guard->service);

    if (guard->is_beating || guard->last_looked == 0)
        guard->last_seen = now;
    if (guard->has_news || (!guard->is_beating && now != guard->last_looked))
        guard->has_news = !service_transact(guard->service, look, guard);
    guard->last_looked = now;
    if (guard->steps_in)
        notifier_step(guard->notifier);
}
