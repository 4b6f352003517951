#include "pass.h"

#include "base/clock.h"
#include "base/list.h"
#include "mishaps.h"
#include "probes.h"
#include "rules.h"
#include "store/alerts.h"

struct Passes {
    Service *service;
    Courses *courses;
    Probes *probes;
    GPtrArray *mishaps;
    gint64 due;
};

typedef struct {
    const GPtrArray *open;    /* Alert */
    const GPtrArray *lasting; /* Symptom */
} Findings;

static gint64
time_awake(const Service *service)
{
    return (gint64)service_ticks(service) * SECOND_MS;
}

Passes *
passes_new(Service *service)
{
    Passes passes = { service, courses_new(), probes_new(),
                      mishaps_recall(service_store(service), time_awake(service)) };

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
    courses_free(passes->courses);
    probes_free(passes->probes);
    g_ptr_array_unref(passes->mishaps);
    g_free(passes);
}

gboolean
passes_hear(Passes *passes, const Event *event)
{
    mishaps_hear(passes->mishaps, event, time_awake(passes->service));
    if (!event_is(event, EVENT_NIGHT_END | EVENT_CONFIG))
        return FALSE;
    passes->due = 0; /* At a night's end, so that the report shows no alert that is over. */
    return TRUE;
}

static gboolean
record(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const Findings *findings = data;

    FOR_EACH (Symptom, symptom, findings->lasting)
        if (!symptom_is_open(symptom, findings->open))
            alerts_open(txn, symptom->kind, symptom->rule, symptom->subject, "%s",
                        symptom->message);
    FOR_EACH (Alert, alert, findings->open)
        if (rules_own(alert->rule) && !symptoms_bear_out(findings->lasting, alert))
            alerts_clear(txn, alert->rule, alert->subject);
    return TRUE;
}

static gboolean
make_pass(Passes *passes, const Config *config, gint64 now)
{
    g_autoptr(Txn) txn = txn_begin(service_store(passes->service));
    g_autoptr(GPtrArray) disks = facts_measure_disks(config);
    Facts facts = { now, config, .disks = disks, .mishaps = passes->mishaps };

    facts_read(&facts, txn);
    if (!txn_check(txn, NULL))
        return FALSE;
    facts.probes = probes_tend(passes->probes, &facts);

    g_autoptr(GPtrArray) symptoms = rules_examine(&facts);
    g_autoptr(GPtrArray) lasting = courses_observe(passes->courses, symptoms, facts.alerts, now);

    return service_transact(passes->service, record, &(Findings){ facts.alerts, lasting });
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
