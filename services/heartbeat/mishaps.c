#include "mishaps.h"

#include "base/clock.h"
#include "base/list.h"
#include "fault/cause.h"

#define MOST_KEPT 200
#define EVENTS_RECALLED 500

static void
mishap_free(gpointer data)
{
    Mishap *mishap = data;

    g_free(mishap->signature);
    g_free(mishap->summary);
    g_free(mishap);
}

void
mishaps_hear(GPtrArray *mishaps, const Event *event, gint64 now)
{
    const Failure *failure = event->transition != NULL ? event->transition->failure : NULL;

    if (failure == NULL || failure->cause != FAILURE__CAUSE__HARNESS)
        return;

    Mishap mishap = { cause_signature(failure, event->subject), g_strdup(failure->summary), now };

    if (mishaps->len == MOST_KEPT)
        g_ptr_array_remove_index(mishaps, 0);
    g_ptr_array_add(mishaps, g_memdup2(&mishap, sizeof mishap));
}

GPtrArray *
mishaps_recall(Store *store, gint64 now)
{
    GPtrArray *mishaps = g_ptr_array_new_with_free_func(mishap_free);
    guint64 last = 0;

    store_last_sequence(store, &last, NULL);

    g_autoptr(GPtrArray) events =
        store_events(store, last - MIN(last, EVENTS_RECALLED), EVENTS_RECALLED, NULL);

    if (events == NULL)
        return mishaps;
    FOR_EACH (Event, event, events) {
        if (event_is(event, EVENT_NIGHT_BEGIN))
            g_ptr_array_set_size(mishaps, 0);
        mishaps_hear(mishaps, event, now - MAX(clock_now() - event->at, 0));
    }
    return mishaps;
}
