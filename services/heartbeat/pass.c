/*
 * Once an interval: read the facts, turn them into symptoms (rules.h), keep the symptoms that have
 * lasted (symptom.h), and open and clear alerts to match. Only alerts that these rules own are
 * cleared. Time is counted in ticks, so a suspended machine raises nothing when it wakes.
 */
#include "pass.h"

#include "base/clock.h"
#include "base/list.h"
#include "fault/cause.h"
#include "probes.h"
#include "rules.h"
#include "store/alerts.h"

#define MOST_KEPT 200
#define EVENTS_RECALLED 500

struct Passes {
    Service *service;
    SymptomHistory *history;
    Probes *probes;
    GPtrArray *harness_errors;
    gint64 due;
};

typedef struct {
    const GPtrArray *open;    /* Alert */
    const GPtrArray *lasting; /* Symptom */
} PassFindings;

static void
harness_error_free(gpointer data)
{
    HarnessError *failed = data;

    g_free(failed->signature);
    g_free(failed->summary);
    g_free(failed);
}

static void
note_harness_error(GPtrArray *harness_errors, const Event *event, gint64 now)
{
    const Failure *failure = event->transition != NULL ? event->transition->failure : NULL;

    if (failure == NULL || failure->cause != FAILURE__CAUSE__HARNESS)
        return;

    HarnessError failed = { cause_signature(failure, event->subject), g_strdup(failure->summary),
                            now };

    if (harness_errors->len == MOST_KEPT)
        g_ptr_array_remove_index(harness_errors, 0);
    g_ptr_array_add(harness_errors, g_memdup2(&failed, sizeof failed));
}

static GPtrArray *
load_harness_errors(Store *store, gint64 now)
{
    GPtrArray *harness_errors = g_ptr_array_new_with_free_func(harness_error_free);
    guint64 last = 0;

    store_last_sequence(store, &last, NULL);

    g_autoptr(GPtrArray) events =
        store_events(store, last - MIN(last, EVENTS_RECALLED), EVENTS_RECALLED, NULL);

    if (events == NULL)
        return harness_errors;
    FOR_EACH (Event, event, events) {
        if (event_is(event, EVENT_NIGHT_BEGIN))
            g_ptr_array_set_size(harness_errors, 0);
        note_harness_error(harness_errors, event, now - MAX(clock_now() - event->at, 0));
    }
    return harness_errors;
}

static gint64
time_awake(const Service *service)
{
    return (gint64)service_ticks(service) * SECOND_MS;
}

Passes *
passes_new(Service *service)
{
    Passes passes = { service, symptom_history_new(), probes_new(),
                      load_harness_errors(service_store(service), time_awake(service)) };

    return g_memdup2(&passes, sizeof passes);
}

static gboolean
withdraw_notices(Txn *txn, gpointer data G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    const GPtrArray *alerts = txn_all(txn, alert);

    FOR_EACH (Alert, alert, alerts)
        if (alert->kind == ALERT__KIND__NOTICE && rules_own(alert->rule))
            alerts_clear(txn, alert->rule, alert->subject);
    return TRUE;
}

void
passes_free(Passes *passes)
{
    if (service_leads(passes->service)) /* A stack that is down is not idle. */
        service_transact(passes->service, withdraw_notices, NULL);
    symptom_history_free(passes->history);
    probes_free(passes->probes);
    g_ptr_array_unref(passes->harness_errors);
    g_free(passes);
}

gboolean
passes_hear(Passes *passes, const Event *event)
{
    note_harness_error(passes->harness_errors, event, time_awake(passes->service));
    if (!event_is(event, EVENT_NIGHT_END | EVENT_CONFIG))
        return FALSE;
    /* Run a pass at once, so that the night's report shows no alert that is over. */
    passes->due = 0;
    return TRUE;
}

static gboolean
record(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const PassFindings *findings = data;

    FOR_EACH (StallSymptom, symptom, findings->lasting)
        if (!symptom_is_open(symptom, findings->open))
            alerts_open(txn, symptom->kind, symptom->rule, symptom->subject, "%s",
                        symptom->message);
    FOR_EACH (Alert, alert, findings->open)
        if (rules_own(alert->rule) && !symptoms_match_alert(findings->lasting, alert))
            alerts_clear(txn, alert->rule, alert->subject);
    return TRUE;
}

static gboolean
make_pass(Passes *passes, const Config *config, gint64 now)
{
    g_autoptr(Txn) txn = txn_begin(service_store(passes->service));
    g_autoptr(GPtrArray) disks = facts_measure_disks(config);
    HealthFacts facts = { now, config, .disks = disks, .harness_errors = passes->harness_errors };

    facts_read(&facts, txn);
    if (!txn_check(txn, NULL))
        return FALSE;
    facts.probes = probes_step(passes->probes, &facts);

    g_autoptr(GPtrArray) symptoms = rules_examine(&facts);
    g_autoptr(GPtrArray) lasting =
        symptom_history_observe(passes->history, symptoms, facts.alerts, now);

    return service_transact(passes->service, record, &(PassFindings){ facts.alerts, lasting });
}

void
passes_step(Passes *passes)
{
    const Config *config = service_config(passes->service);
    const gint64 now = time_awake(passes->service);

    if (now < passes->due || !make_pass(passes, config, now))
        return;
    passes->due = now + config->heartbeat->interval_ms;
    probes_ping_dead_man(passes->probes, config);
}
