#include "report/input.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "notify.pb-c.h"
#include "report/phase.h"
#include "store/nights.h"
#include "store/runs.h"
#include "store/tasks.h"

#define EVENTS_PER_READ 2000

/* The sequence number of the last event before `at`, by bisection. */
static gboolean
find_sequence(Store *store, gint64 at, guint64 *out_sequence, GError **error)
{
    guint64 low = 0, high;

    if (!store_last_sequence(store, &high, error))
        return FALSE;
    while (low < high) {
        guint64 middle = low + (high - low) / 2;
        g_autoptr(GPtrArray) next = store_events(store, middle, 1, error);

        if (next == NULL)
            return FALSE;
        if (next->len > 0 && ((const Event *)next->pdata[0])->at < at)
            low = middle + 1;
        else
            high = middle;
    }
    *out_sequence = low;
    return TRUE;
}

/* Up to the start of `next`, which may be NULL. */
static GPtrArray *
read_events(Store *store, const ReportInput *input, const Night *next, GError **error)
{
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(pb_free);
    const guint64 last = next != NULL ? next->first_event : G_MAXUINT64;
    guint64 after = input->night != NULL ? input->night->first_event : 0;

    if (input->night == NULL && !find_sequence(store, input->since_at, &after, error))
        return NULL;
    for (guint got = EVENTS_PER_READ; got == EVENTS_PER_READ && after < last; after += got) {
        GPtrArray *page = store_events(store, after, MIN(EVENTS_PER_READ, last - after), error);

        if (page == NULL)
            return NULL;
        got = page->len;
        g_ptr_array_extend_and_steal(events, page);
    }
    return g_steal_pointer(&events);
}

static gboolean
refuse_night(const char *name, guint kept, GError **error)
{
    if (kept == 0)
        return fail(error, ERROR_INVALID, "there is no night '%s': none is on record", name);
    return fail(error, ERROR_INVALID, "there is no night '%s'; give a number from 1 to %u", name,
                kept);
}

/*
 * Sets the input's night. It reaches up to the next in which anything happened, `out_next`, so that
 * what the user decided in the morning belongs to it.
 */
static gboolean
choose_night(Txn *txn, Store *store, const char *name, ReportInput *input, const Night **out_next,
             GError **error)
{
    input->night = txn_get(txn, night, STORE_CURRENT);
    if (g_str_equal(name, STORE_CURRENT))
        return TRUE;

    g_autoptr(GPtrArray) nights = nights_eventful(txn, store, error);

    if (nights == NULL)
        return FALSE;
    for (guint i = 0; i < nights->len; i++) {
        const Night *night = nights->pdata[i];
        g_autofree char *number = g_strdup_printf("%u", i + 1);

        if (*name == '\0' || g_str_equal(name, number) || g_str_equal(name, night->id)) {
            input->night = night;
            *out_next = i > 0 ? nights->pdata[i - 1] : NULL;
            return TRUE;
        }
    }
    return *name == '\0' || refuse_night(name, nights->len, error);
}

/* A night whose services were killed has no end on record. It ended with its last work. */
static void
close_if_cut_off(Report *report, const ReportInput *input, Txn *txn)
{
    const Night *current = txn_get(txn, night, STORE_CURRENT);

    if (input->night == NULL || current == NULL || report->ended_at != 0 ||
        (g_str_equal(current->id, input->night->id) && report->phase != NULL &&
         report->phase->kind != PHASE__KIND__STOPPED))
        return;
    report->ended_at = report->since_at;
    FOR_EACH (Event, event, input->events)
        if (event_is(event, EVENT_ANY_RUN | EVENT_ANY_GATE) ||
            (event->transition != NULL && event->transition->input == INPUT__KIND__START))
            report->ended_at = event->at;
    pb_set(&report->ended_because,
           input->night->stays_up ? "it has no recorded end" : "it was cut off");
}

/* What is only true now is no part of an earlier night. */
static void
read_records(Txn *txn, ReportInput *input)
{
    input->tasks = tasks_all(txn);
    input->turns = txn_all(txn, turn);
    input->from_git_alone = input->night == NULL && input->tasks->len == 0;
    if (input->until_at != 0)
        return;
    input->running = runs_claimed(txn);
    input->alerts = txn_all(txn, alert);
    input->known_red = txn_all(txn, known_red);
    input->check_records = txn_all(txn, check_record);
    input->notifications = txn_all(txn, notification);
}

static Report *
gather_with_store(Store *store, ReportInput input, const char *night, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(store);
    const Night *next = NULL;

    if (night != NULL && !choose_night(txn, store, night, &input, &next, error))
        return NULL;
    input.since_at = input.night != NULL ? input.night->started_at : input.since_at;
    input.until_at = next != NULL ? next->started_at : 0;

    /* Before the tasks, so that every task that an event names is among them. */
    g_autoptr(GPtrArray) events = read_events(store, &input, next, error);

    if (events == NULL)
        return NULL;
    input.events = events;
    read_records(txn, &input);

    pb_autofree Phase *phase = next == NULL ? phase_read(txn, input.config) : NULL;
    Report *report = txn_check(txn, error) ? report_build(&input) : NULL;

    if (report != NULL) {
        report->phase = g_steal_pointer(&phase);
        close_if_cut_off(report, &input, txn);
    }
    return report;
}

Report *
report_gather(Store *store, const Config *config, ReportRange range, GError **error)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    gint64 now = clock_now();
    ReportInput input = {
        .config = config,
        .since_at = range.night != NULL ? now - DAY_MS : range.since_at,
        .now = now,
        .from_git_alone = TRUE,
    };

    input.tasks = input.events = input.running = input.alerts = none;
    input.turns = input.known_red = input.check_records = input.notifications = none;
    if (store != NULL)
        return gather_with_store(store, input, range.night, error);
    if (!text_is_empty(range.night) && !g_str_equal(range.night, STORE_CURRENT)) {
        refuse_night(range.night, 0, error);
        return NULL;
    }
    return report_build(&input);
}

Report *
report_build(const ReportInput *input)
{
    Report *report = pb_new(report);

    report->since_at = input->since_at;
    report->made_at = input->now;
    report->from_git_alone = input->from_git_alone;
    if (input->night != NULL) {
        pb_set(&report->night, input->night->id);
        pb_set(&report->ended_because, input->night->ended_because);
        report->ended_at = input->night->ended_at;
    }
    outcomes_sort(report, input);
    figures_count(report, input);
    hosts_list(report, input);
    return report;
}
