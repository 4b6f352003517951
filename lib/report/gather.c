#include "report/input.h"

#include "base/clock.h"
#include "notify.pb-c.h"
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

static GPtrArray *
read_events(Store *store, const ReportInput *input, GError **error)
{
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(pb_free);
    guint64 after = input->night != NULL ? input->night->first_event : 0;

    if (input->night == NULL && !find_sequence(store, input->since_at, &after, error))
        return NULL;
    for (guint got = EVENTS_PER_READ; got == EVENTS_PER_READ;) {
        GPtrArray *page = store_events(store, after, EVENTS_PER_READ, error);

        if (page == NULL)
            return NULL;
        got = page->len;
        if (got > 0)
            after = ((const Event *)page->pdata[got - 1])->sequence;
        g_ptr_array_extend_and_steal(events, page);
    }
    return g_steal_pointer(&events);
}

static Report *
gather_with_store(Store *store, ReportInput input, gboolean wants_night, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(store);

    input.night = wants_night ? txn_get(txn, night, STORE_CURRENT) : NULL;
    if (input.night != NULL)
        input.since_at = input.night->started_at;

    /* Before the tasks, so that every task that an event names is among them. */
    g_autoptr(GPtrArray) events = read_events(store, &input, error);

    if (events == NULL)
        return NULL;
    input.events = events;
    input.tasks = tasks_all(txn);
    input.running = runs_claimed(txn);
    input.alerts = txn_all(txn, alert);
    input.turns = txn_all(txn, turn);
    input.known_red = txn_all(txn, known_red);
    input.check_records = txn_all(txn, check_record);
    input.notifications = txn_all(txn, notification);
    input.from_git_alone = input.night == NULL && input.tasks->len == 0;
    return txn_check(txn, error) ? report_build(&input) : NULL;
}

Report *
report_gather(Store *store, const Config *config, gint64 since_at, GError **error)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    gboolean wants_night = since_at == REPORT_LAST_NIGHT;
    gint64 now = clock_now();
    ReportInput input = {
        .config = config,
        .since_at = wants_night ? now - DAY_MS : since_at,
        .now = now,
        .from_git_alone = TRUE,
    };

    if (store != NULL)
        return gather_with_store(store, input, wants_night, error);
    input.tasks = input.events = input.running = input.alerts = none;
    input.turns = input.known_red = input.check_records = input.notifications = none;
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
