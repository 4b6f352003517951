#include "probes.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/text.h"
#include "notify/errand.h"
#include "notify/secrets.h"
#include "rules.h"
#include "task/night.h"

#define HTTP_TIMEOUT_MS (10 * SECOND_MS)

typedef struct {
    ProbeResult result; /* first, so that the rules can take a Probe for one */
    ErrandCall *call;
    gint64 due;
    gboolean wanted;
} Probe;

struct Probes {
    GPtrArray *all;
    Probe dead_man;
};

static void
probe_clear(Probe *probe)
{
    g_clear_pointer(&probe->call, errand_cancel);
    g_free(probe->result.name);
    g_free(probe->result.failure);
}

static void
probe_free(gpointer probe)
{
    probe_clear(probe);
    g_free(probe);
}

Probes *
probes_new(void)
{
    Probes *probes = g_new0(Probes, 1);

    probes->all = g_ptr_array_new_with_free_func(probe_free);
    probes->dead_man.result.name = g_strdup("dead_man_url");
    return probes;
}

void
probes_free(Probes *probes)
{
    g_ptr_array_unref(probes->all);
    probe_clear(&probes->dead_man);
    g_free(probes);
}

static void
on_probed(gpointer data, const char *failure)
{
    Probe *probe = data;

    if ((failure == NULL) != (probe->result.failure == NULL))
        g_message("%s: %s", probe->result.name, text_or(failure, "fine again"));
    probe->call = NULL;
    probe->result.has_run = TRUE;
    text_set(&probe->result.failure, failure);
}

static Probe *
want(Probes *probes, ProbeKind kind, const char *name, gint64 first_due)
{
    FOR_EACH (Probe, known, probes->all) {
        if (known->result.kind == kind && g_str_equal(known->result.name, name)) {
            known->wanted = TRUE;
            return known;
        }
    }

    Probe fresh = { { kind, g_strdup(name) }, .due = first_due, .wanted = TRUE };

    g_ptr_array_add(probes->all, g_memdup2(&fresh, sizeof fresh));
    return probes->all->pdata[probes->all->len - 1];
}

static void
start_if_due(Probe *probe, const Errand *errand, gint64 now, gint64 every_ms)
{
    if (probe->call != NULL || now < probe->due)
        return;
    probe->due = now + every_ms;
    probe->call = errand_start(errand, on_probed, probe);
}

static void
probe_command(Probes *probes, const ProbeConfig *config, gint64 now)
{
    Errand errand = ERRAND__INIT;

    errand.command = config->run;
    errand.cwd = (char *)text_or(config->cwd, "");
    errand.timeout_ms = config->timeout_ms;
    start_if_due(want(probes, PROBE_COMMAND, config->name, now), &errand, now, config->every_ms);
}

/*
 * A server in use is not probed: it may be too busy to answer, and the run will notice an outage.
 */
static gboolean
should_probe(const HealthFacts *facts, const AgentConfig *agent)
{
    FOR_EACH (Run, run, facts->runs)
        if (g_str_equal(run->agent, agent->name))
            return FALSE;
    return agent->url != NULL && night_is_under_way(facts->night) &&
           facts->lanes_wanted + facts->reviewing->len + facts->gating->len > 0;
}

static void
probe_server(Probes *probes, const HealthFacts *facts, const AgentConfig *agent)
{
    const gint64 every_ms = facts->config->heartbeat->interval_ms * RULES_SERVER_PROBE_INTERVALS;
    g_autofree char *url = g_build_path("/", agent->url, "models", NULL);
    Errand errand = ERRAND__INIT;

    errand.url = url;
    errand.timeout_ms = HTTP_TIMEOUT_MS;
    errand.any_answer = TRUE;
    start_if_due(want(probes, PROBE_SERVER, agent->name, facts->now + every_ms), &errand,
                 facts->now, every_ms);
}

const GPtrArray *
probes_step(Probes *probes, const HealthFacts *facts)
{
    const Config *config = facts->config;

    for (gsize i = 0; i < config->heartbeat->n_probes; i++)
        probe_command(probes, config->heartbeat->probes[i], facts->now);
    for (gsize i = 0; i < config->n_agents; i++)
        if (should_probe(facts, config->agents[i]))
            probe_server(probes, facts, config->agents[i]);
    for (guint i = probes->all->len; i-- > 0;) {
        Probe *probe = probes->all->pdata[i];

        if (probe->wanted)
            probe->wanted = FALSE;
        else
            g_ptr_array_remove_index(probes->all, i);
    }
    return probes->all;
}

void
probes_ping_dead_man(Probes *probes, const Config *config)
{
    Probe *probe = &probes->dead_man;

    if (config->heartbeat->dead_man_url == NULL || probe->call != NULL)
        return;

    g_autoptr(GError) error = NULL;
    g_autofree char *url = secrets_reveal(config->heartbeat->dead_man_url, &error);
    Errand errand = ERRAND__INIT;

    errand.url = url;
    errand.timeout_ms = HTTP_TIMEOUT_MS;
    probe->call = url != NULL ? errand_start(&errand, on_probed, probe)
                              : errand_refuse(error->message, on_probed, probe);
}
