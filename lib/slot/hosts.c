#include "slot/hosts.h"

#include "base/list.h"
#include "base/text.h"
#include "gateway/policy.h"
#include "sandbox/network/known_hosts.h"
#include "sandbox/network/local_ports.h"
#include "sandbox/network/registries.h"
#include "slot/private.h"

#include <string.h>

#define DECOY_GRACE_MS (10 * SECOND_MS)

static char *
step_of(const SandboxSpec *spec)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, spec->command, -1);
}

static gboolean
may_learn(const Slot *slot, const char *step, const char *retry)
{
    return slot->on_target && !sandbox_shares_network(slot->config, FALSE) &&
           slot->config->sandbox->network == SANDBOX_CONFIG__NETWORK__PRIVATE &&
           (!known_hosts_has(slot->repo->name, KNOWN_STEP, step, 0) ||
            known_hosts_has(slot->repo->name, KNOWN_STEP, retry, 0));
}

static void
learn_projects_registries(const Slot *slot)
{
    g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func(g_free);

    registries_of_project(rules, slot->tree);
    known_hosts_add_new(slot->repo->name, KNOWN_REGISTRY, (char **)rules->pdata, rules->len);
}

gboolean
slot_run_learning(Slot *slot, const SandboxSpec *spec, SandboxResult *out_result, GError **error)
{
    g_autofree char *step = step_of(spec);
    g_autofree char *retry = g_strconcat(step, "@", slot->commit, NULL);
    SandboxSpec learning = *spec;

    if (!may_learn(slot, step, retry))
        return slot_run(slot, spec, out_result, error);
    learn_projects_registries(slot);
    learning.network.learned = slot->learned_hosts;
    if (!slot_run(slot, &learning, out_result, error))
        return FALSE;
    known_hosts_add_new(slot->repo->name, KNOWN_LEARNED, (char **)slot->learned_hosts->pdata,
                        slot->learned_hosts->len);
    /* One that failed may not have got far. It can learn again, but only on this same commit. */
    if (out_result->status != 0)
        known_hosts_add_new(slot->repo->name, KNOWN_STEP, &retry, 1);
    known_hosts_add_new(slot->repo->name, KNOWN_STEP, &step, 1);
    return TRUE;
}

/*
 * The kernel counts a failed connection but does not say to which port, and neither do many
 * programs. A suite that is red for some other reason is not run twice every time.
 */
gboolean
slot_find_wanted_ports(Slot *slot, const SandboxSpec *spec, SandboxResult *failed, GError **error)
{
    if (!slot->on_target || !failed->found_port_closed || failed->end == SANDBOX_STOPPED)
        return TRUE;

    g_autofree char *step = step_of(spec);
    g_autoptr(GPtrArray) decoys = local_ports_in_use();
    const guint refused_before = slot->refused_hosts->len;
    SandboxSpec again = *spec;
    SandboxResult unused;

    if (decoys->len == 0 ||
        known_hosts_has(slot->repo->name, KNOWN_ASKED, step, clock_now() - KNOWN_ASKED_LASTS_MS))
        return TRUE;
    again.network.decoys = decoys;
    again.watch.out = again.watch.err = NULL;
    again.timeout_ms = failed->elapsed_ms + DECOY_GRACE_MS;
    if (!slot_run(slot, &again, &unused, error))
        return FALSE;
    if (slot->refused_hosts->len == refused_before)
        known_hosts_add(slot->repo->name, KNOWN_ASKED, step);
    return TRUE;
}

HostVisits *
slot_take_visits(Slot *slot)
{
    if (slot->refused_hosts->len + slot->learned_hosts->len == 0)
        return NULL;

    HostVisits *visits = pb_new(host_visits);

    FOR_EACH (char, rule, slot->refused_hosts) {
        /* A command chose the name, and may have put a secret in it. */
        g_autoptr(GString) masked = slot_mask(slot, rule, strlen(rule));

        if (!text_among(masked->str, visits->refused, visits->n_refused))
            pb_append(visits, refused, g_strdup(masked->str));
    }
    FOR_EACH (char, rule, slot->learned_hosts)
        pb_append(visits, learned, g_strdup(rule));
    g_ptr_array_set_size(slot->refused_hosts, 0);
    g_ptr_array_set_size(slot->learned_hosts, 0);
    return visits;
}

char *
visits_advice(const HostVisits *visits)
{
    if (visits == NULL || visits->n_refused == 0)
        return NULL;

    g_autofree char *host = policy_short_rule(visits->refused[0]);
    g_autofree char *line = policy_config_line(visits->refused, visits->n_refused);

    return g_strdup_printf("the sandbox kept it from %s%s; to allow that, set `%s`", host,
                           visits->n_refused > 1 ? " and others" : "", line);
}

void
hosts_export(RepoState *state)
{
    g_autoptr(GPtrArray) learned = known_hosts_read(state->repo, KNOWN_LEARNED, 0);
    g_autoptr(GPtrArray) registries = known_hosts_read(state->repo, KNOWN_REGISTRY, 0);

    while (state->n_learned_hosts > 0)
        g_free(state->learned_hosts[--state->n_learned_hosts]);
    while (state->n_registries > 0)
        g_free(state->registries[--state->n_registries]);
    FOR_EACH (char, rule, learned)
        pb_append(state, learned_hosts, g_strdup(rule));
    FOR_EACH (char, rule, registries)
        pb_append(state, registries, g_strdup(rule));
}

void
hosts_import(const RepoState *state)
{
    known_hosts_add_new(state->repo, KNOWN_LEARNED, state->learned_hosts, state->n_learned_hosts);
    known_hosts_add_new(state->repo, KNOWN_REGISTRY, state->registries, state->n_registries);
}
