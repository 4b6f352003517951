#include "store/nights.h"

#include "base/list.h"

#define EVENTS_PER_READ 64

void
nights_drain(Txn *txn, const char *reason)
{
    Night *night = txn_get(txn, night, STORE_CURRENT);

    if (night == NULL || night->draining)
        return;
    night->draining = TRUE;
    pb_set(&night->drain_reason, reason);
    txn_put(txn, STORE_CURRENT, night);
    txn_emit(txn, EVENT_NIGHT_DRAIN, night->id,
             "%s: finishing what is under way, starting nothing new", reason)
        ->notable = TRUE;
}

/* What the user adds or decides after an empty night is no part of it, but work that goes on is. */
static gboolean
moves_a_task(const Night *night, const Event *event)
{
    const Transition *step = event->transition;

    return step != NULL && step->input != INPUT__KIND__HOLD &&
           (night->ended_at == 0 || event->at <= night->ended_at ||
            step->input == INPUT__KIND__START || step->input == INPUT__KIND__COMMIT);
}

/* A night with work in it shows that within a few events, and one without has few. */
static gboolean
find_work(Store *store, const Night *night, guint64 last_event, gboolean *out_found, GError **error)
{
    *out_found = FALSE;
    for (guint64 after = night->first_event; after < last_event && !*out_found;
         after += EVENTS_PER_READ) {
        g_autoptr(GPtrArray) events =
            store_events(store, after, MIN(EVENTS_PER_READ, last_event - after), error);

        if (events == NULL)
            return FALSE;
        FOR_EACH (Event, event, events)
            *out_found |= moves_a_task(night, event);
    }
    return TRUE;
}

static int
compare_latest_first(gconstpointer a, gconstpointer b)
{
    return COMPARE((*(Night *const *)b)->first_event, (*(Night *const *)a)->first_event);
}

GPtrArray *
nights_eventful(Txn *txn, Store *store, GError **error)
{
    g_autoptr(GPtrArray) eventful = g_ptr_array_new();
    GPtrArray *nights = txn_all(txn, night);
    guint64 last_event;

    if (!txn_check(txn, error) || !store_last_sequence(store, &last_event, error))
        return NULL;
    g_ptr_array_sort(nights, compare_latest_first);
    FOR_EACH (Night, night, nights) {
        gboolean has_work;

        if (!find_work(store, night, last_event, &has_work, error))
            return NULL;
        if (has_work)
            g_ptr_array_add(eventful, night);
        last_event = night->first_event;
    }
    return g_steal_pointer(&eventful);
}
