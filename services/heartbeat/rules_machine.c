/* Rules about what the night runs on. */
#include "rules.h"

#include "base/list.h"
#include "base/text.h"

#define LONGEST_SUMMARY 300

void
rule_error_repeating(const HealthFacts *facts, GPtrArray *symptoms)
{
    const guint limit = facts->config->heartbeat->same_errors;
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);

    FOR_EACH (HarnessError, failed, facts->harness_errors) {
        if (facts->now - failed->at >= RULES_ERROR_WINDOW_MS)
            continue;

        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, failed->signature)) + 1;
        g_autofree char *summary = text_one_line(failed->summary, LONGEST_SUMMARY);

        g_hash_table_insert(counts, failed->signature, GUINT_TO_POINTER(count));
        if (count == limit)
            symptoms_add(symptoms, failed->signature, 0,
                         "the same error has set tasks back %u times: %s", count, summary);
    }
}

/* The agent service raises this same alert for a server that a run finds down. */
void
rule_server_down(const HealthFacts *facts, GPtrArray *symptoms)
{
    const gint64 two_probes =
        facts->config->heartbeat->interval_ms * (RULES_SERVER_PROBE_INTERVALS + 1);

    FOR_EACH (AgentState, agent, facts->agents)
        if (agent->wait == WAIT__AGENT_DOWN)
            symptoms_add(symptoms, agent->name, SYMPTOM_NEVER, "%s", agent->reason)->progress =
                g_strdup("found by a run");
    FOR_EACH (ProbeResult, probe, facts->probes)
        if (probe->kind == PROBE_SERVER && (probe->failure != NULL || !probe->has_run))
            symptoms_add(symptoms, probe->name, probe->has_run ? two_probes : SYMPTOM_NEVER,
                         "the model server of %s does not answer: %s", probe->name,
                         text_or(probe->failure, ""));
}

void
rule_probe_failing(const HealthFacts *facts, GPtrArray *symptoms)
{
    FOR_EACH (ProbeResult, probe, facts->probes)
        if (probe->kind == PROBE_COMMAND && (probe->failure != NULL || !probe->has_run))
            symptoms_add(symptoms, probe->name, probe->has_run ? 0 : SYMPTOM_NEVER,
                         "the probe %s fails: %s", probe->name, text_or(probe->failure, ""));
}

/* It clears at twice the limit, so that a disk which hovers there makes one alert. */
void
rule_disk_low(const HealthFacts *facts, GPtrArray *symptoms)
{
    const guint64 limit = facts->config->heartbeat->disk_free_bytes;

    FOR_EACH (Disk, disk, facts->disks) {
        g_autofree char *left = g_format_size(disk->free_bytes);

        if (disk->free_bytes / 2 < limit)
            symptoms_add(symptoms, disk->path, disk->free_bytes < limit ? 0 : SYMPTOM_NEVER,
                         "only %s is free on the disk of %s", left, disk->path);
    }
}
