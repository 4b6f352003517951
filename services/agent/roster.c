/* This runner's place among the others. */
#include "runner.h"

#include "base/text.h"
#include "preset/preset.h"
#include "store/instances.h"
#include "task/night.h"

#include <gio/gio.h>

#define SERVED_VARIABLE "NIGHTSHIFT_AGENTS"

static gboolean
is_local(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_NONE, NULL);
    const char *host = uri != NULL ? text_or(g_uri_get_host(uri), "") : "";
    g_autoptr(GInetAddress) address = g_inet_address_new_from_string(host);

    if (address != NULL)
        return g_inet_address_get_is_loopback(address) || g_inet_address_get_is_site_local(address);
    return g_regex_match_simple("^[^.]+$|\\.(local|localhost|lan|internal)$", host, 0, 0);
}

AgentConfig__Billing
roster_billing(const AgentConfig *agent)
{
    const Preset *preset = preset_named(agent->preset);

    if (agent->billing != AGENT_CONFIG__BILLING__AUTO)
        return agent->billing;
    if (preset != NULL)
        return preset_login(preset) == LOGIN_SUBSCRIPTION ? AGENT_CONFIG__BILLING__SUBSCRIPTION
                                                          : AGENT_CONFIG__BILLING__PAID;
    if (agent->url != NULL &&
        (agent->price != NULL || agent->key_env != NULL || !is_local(agent->url)))
        return AGENT_CONFIG__BILLING__PAID;
    return AGENT_CONFIG__BILLING__FREE;
}

Roster__Runner *
roster_describe(const Config *config, const char *instance)
{
    g_auto(GStrv) only = g_strsplit_set(text_or(g_getenv(SERVED_VARIABLE), ""), ", ", -1);
    Roster__Runner *runner = pb_new(roster__runner);

    pb_set(&runner->instance, instance);
    for (gsize i = 0; i < config->n_agents; i++) {
        const AgentConfig *agent = config->agents[i];

        if (only[0] != NULL && !g_strv_contains((const char *const *)only, agent->name))
            continue;

        const AgentConfig__Billing billing = roster_billing(agent);
        Roster__Served *served = pb_new(roster__served);

        pb_set(&served->agent, agent->name);
        served->paid = billing == AGENT_CONFIG__BILLING__PAID;
        served->subscription = billing == AGENT_CONFIG__BILLING__SUBSCRIPTION;
        pb_append(runner, agents, served);
    }
    if (runner->n_agents == 0 && only[0] != NULL)
        g_warning(SERVED_VARIABLE " names none of the config's agents");
    return runner;
}

Roster *
roster_get(Txn *txn)
{
    Roster *roster = txn_get(txn, roster, STORE_CURRENT);

    return roster != NULL ? roster : txn_put(txn, STORE_CURRENT, &(Roster)ROSTER__INIT);
}

void
roster_leave(Txn *txn, const char *instance)
{
    Roster *roster = roster_get(txn);

    for (gsize i = 0; i < roster->n_runners; i++) {
        if (g_str_equal(roster->runners[i]->instance, instance)) {
            pb_free(roster->runners[i]);
            roster->runners[i] = roster->runners[--roster->n_runners];
            txn_put(txn, STORE_CURRENT, roster);
            return;
        }
    }
}

void
roster_register(Txn *txn, const Roster__Runner *ours)
{
    Roster *roster = roster_get(txn);
    gboolean listed = FALSE;

    for (gsize i = roster->n_runners; i-- > 0;) {
        const Roster__Runner *runner = roster->runners[i];
        const gboolean is_us = g_str_equal(runner->instance, ours->instance);
        Lease lease = LEASE__INIT;

        lease.holder = runner->instance;
        if (is_us ? !pb_equal(runner, ours) : lease_is_free(txn, &lease))
            roster_leave(txn, runner->instance);
        else
            listed |= is_us;
    }
    if (!listed) {
        pb_append(roster, runners, pb_copy(ours));
        txn_put(txn, STORE_CURRENT, roster);
    }
}

gboolean
roster_read_facts(Txn *txn, AgentRunner *runner, ScheduleFacts *out_facts)
{
    const Night *night = txn_get(txn, night, STORE_CURRENT);

    if (!night_is_under_way(night))
        return FALSE;
    *out_facts = (ScheduleFacts){ .config = service_config(runner->service),
                                  .night = night,
                                  .roster = roster_get(txn),
                                  .states = txn_all(txn, agent_state),
                                  .ledger = txn_get(txn, ledger, STORE_CURRENT),
                                  .runner = service_id(runner->service),
                                  .now = txn_now(txn) };
    return TRUE;
}
