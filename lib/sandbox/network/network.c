/*
 * Unless the user asks for the machine's network, a sandbox has only a loopback of its own. Init
 * listens there on the ports that we name, and hands the sockets out to the gateway. Commands find
 * the gateway through the proxy variables; Java and Node's fetch() need a setting each.
 */
#include "sandbox/network/network.h"

#include "base/list.h"
#include "base/text.h"
#include "sandbox/network/known_hosts.h"
#include "sandbox/network/local_ports.h"
#include "sandbox/network/registries.h"
#include "sandbox/safepath.h"

#include <fcntl.h>
#include <string.h>

#define PORT G_STRINGIFY(GATEWAY_PORT)
#define PROXY_URL "http://127.0.0.1:" PORT
#define OWN_HOSTS "localhost,127.0.0.1,::1,0.0.0.0"
#define FETCH_SCRIPT "fetch.cjs"

#define JAVA_OPTIONS                                                                               \
    "-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=" PORT " -Dhttps.proxyHost=127.0.0.1 "            \
    "-Dhttps.proxyPort=" PORT " -Daether.connector.http.useSystemProperties=true "                 \
    "-Daether.transport.apache.useSystemProperties=true"

G_STATIC_ASSERT(CHANNEL_PROXY_PORT == GATEWAY_PORT);

static const char fetch_script[] = {
#include "network/fetch.cjs.inc"
};

struct RunNetwork {
    const SandboxPlace *place;
    const SandboxNetwork *spec;
    GatewayPolicy policy;
    gboolean is_private; /* and not cut off */
    gboolean has_asked_tools;
    Gateway *gateway;
    Fd counters;
};

gboolean
sandbox_shares_network(const Config *config, gboolean needs_network)
{
    return needs_network || config->sandbox->network == SANDBOX_CONFIG__NETWORK__TRUE ||
           config->sandbox->backend == SANDBOX_CONFIG__BACKEND__NONE;
}

ModelRoutes *
sandbox_routes_new(const Config *config, GError **error)
{
    return routes_new(sandbox_shares_network(config, FALSE), error);
}

static void
add_users_rules(GatewayPolicy *policy, const SandboxPlace *place)
{
    const SandboxConfig *config = place->config->sandbox;

    for (gsize i = 0; i < config->n_hosts; i++)
        g_ptr_array_add(policy->listed, g_strdup(config->hosts[i]));
    for (gsize i = 0; i < config->n_ports; i++)
        g_ptr_array_add(policy->listed, policy_rule("localhost", (int)config->ports[i]));
    policy->learned = known_hosts_read(place->repo, KNOWN_LEARNED, 0);
    policy->registries = known_hosts_read(place->repo, KNOWN_REGISTRY, 0);
    registries_of_user(policy->registries);
}

static void
make_policy(RunNetwork *network)
{
    const SandboxNetwork *spec = network->spec;
    GatewayPolicy *policy = &network->policy;

    policy->listed = g_ptr_array_new_with_free_func(g_free);
    policy->for_agent = spec->for_agent;
    policy->learning = network->is_private && spec->learned != NULL;
    for (const char *const *rule = spec->model_hosts; rule != NULL && *rule != NULL; rule++)
        g_ptr_array_add(policy->listed, g_strdup(*rule));
    if (network->is_private)
        add_users_rules(policy, network->place);
}

static void
set(SandboxPlan *plan, const char *name, const char *value)
{
    plan->env = g_environ_setenv(plan->env, name, value, TRUE);
}

static void
add_options(SandboxPlan *plan, const char *name, const char *options)
{
    g_autofree char *all = g_strjoin(" ", options, g_environ_getenv(plan->env, name), NULL);

    set(plan, name, all);
}

static void
add_local_ports(GString *ports, const GPtrArray *rules)
{
    for (guint i = 0; rules != NULL && i < rules->len; i++) {
        int port;
        g_autofree char *host = policy_parse_rule(rules->pdata[i], &port);

        if (host != NULL && port != 0 && policy_is_localhost(host))
            g_string_append_printf(ports, " %d", port);
    }
}

/* These bypass the proxy, so each needs a listener at its own number. */
static void
ask_for_listeners(SandboxPlan *plan, const RunNetwork *network)
{
    g_autoptr(GString) ports = g_string_new(PORT);
    g_autoptr(GString) decoys = g_string_new(NULL);

    add_local_ports(ports, network->policy.listed);
    add_local_ports(ports, network->policy.registries);
    add_local_ports(decoys, network->spec->decoys);
    set(plan, CHANNEL_PORTS_VARIABLE, ports->str);
    set(plan, CHANNEL_DECOYS_VARIABLE, decoys->str);
    if (!g_str_equal(ports->str, PORT))
        set(plan, CHANNEL_SHARED_VARIABLE, "1");
}

static gboolean
point_at_gateway(SandboxPlan *plan, GError **error)
{
    /* The tools' own variables override a proxy in the user's settings, which is out of reach. */
    static const char *const proxies[] = { "http_proxy",       "https_proxy",
                                           "HTTP_PROXY",       "HTTPS_PROXY",
                                           "npm_config_proxy", "npm_config_https_proxy",
                                           "CARGO_HTTP_PROXY", "NIGHTSHIFT_GATEWAY" };
    g_autofree char *script = g_build_filename(plan->place->control, FETCH_SCRIPT, NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(proxies); i++)
        set(plan, proxies[i], PROXY_URL);
    set(plan, "no_proxy", OWN_HOSTS);
    set(plan, "NO_PROXY", OWN_HOSTS);
    set(plan, "npm_config_noproxy", OWN_HOSTS);
    add_options(plan, "MAVEN_OPTS", JAVA_OPTIONS);
    add_options(plan, "GRADLE_OPTS", JAVA_OPTIONS);
    add_options(plan, "NODE_OPTIONS", "--require " SANDBOX_ROOT "/" FETCH_SCRIPT);
    view_add_ours(plan->view, MOUNT_READ, script, SANDBOX_ROOT "/" FETCH_SCRIPT);
    return safepath_write(plan->place->control, FETCH_SCRIPT, fetch_script, error);
}

/* Another run may have learned a host since this one began. */
static void
find_more(gpointer data, GatewayPolicy *out_policy, GCancellable *stop)
{
    RunNetwork *network = data;
    const char *repo = network->place->repo;

    if (!network->is_private || repo == NULL)
        return;
    if (!network->has_asked_tools)
        registries_ask_tools(network->place, stop);
    network->has_asked_tools = TRUE;
    out_policy->learned = known_hosts_read(repo, KNOWN_LEARNED, 0);
    out_policy->registries = known_hosts_read(repo, KNOWN_REGISTRY, 0);
}

static void
serve(RunNetwork *network, Fd listener)
{
    if (network->gateway == NULL)
        network->gateway = gateway_new(
            &(GatewaySpec){ &network->policy, network->spec->routes, find_more, network });
    gateway_serve(network->gateway, listener);
}

void
run_network_take(RunNetwork *network, char kind, Fd handed)
{
    if (kind == CHANNEL_LISTENER)
        serve(network, handed);
    else
        network->counters = handed;
}

RunNetwork *
run_network_new(SandboxPlan *plan, GError **error)
{
    const SandboxNetwork *spec = &plan->spec->network;
    g_autoptr(RunNetwork) network = g_new0(RunNetwork, 1);
    const gboolean is_apart = !plan->shares_network && plan->place->home != NULL;

    *network = (RunNetwork){ plan->place, spec, .counters = -1 };
    network->is_private =
        is_apart && plan->place->config->sandbox->network == SANDBOX_CONFIG__NETWORK__PRIVATE;
    if (network->is_private || (is_apart && (spec->routes != NULL || spec->model_hosts != NULL))) {
        make_policy(network);
        ask_for_listeners(plan, network);
        if (!point_at_gateway(plan, error))
            return NULL;
    } else if (spec->routes != NULL && spec->routes->listener >= 0) {
        serve(network, fcntl(spec->routes->listener, F_DUPFD_CLOEXEC, 0));
    }
    return g_steal_pointer(&network);
}

char *
run_network_finish(RunNetwork *network, SandboxResult *result)
{
    g_autoptr(GPtrArray) refused = g_ptr_array_new_with_free_func(g_free);
    GString *lines = g_string_new(NULL);

    if (network->gateway != NULL)
        gateway_finish(g_steal_pointer(&network->gateway), network->spec->learned, refused);
    result->found_port_closed =
        network->is_private && local_ports_any_was_closed(network->counters);
    FOR_EACH (char, rule, refused) {
        g_autofree char *reason = gateway_explain(rule);

        g_string_append_printf(lines, "\nnightshift: %s\n", reason);
    }
    if (network->spec->refused != NULL)
        g_ptr_array_extend_and_steal(network->spec->refused, g_steal_pointer(&refused));
    return g_string_free(lines, FALSE);
}

void
run_network_free(RunNetwork *network)
{
    if (network == NULL)
        return;
    if (network->gateway != NULL)
        gateway_finish(network->gateway, NULL, NULL);
    if (network->counters >= 0)
        files_close(network->counters);
    policy_clear(&network->policy);
    g_free(network);
}
