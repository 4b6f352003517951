#include "sandbox/sandbox.h"

#include "base/error.h"
#include "base/pb.h"
#include "base/text.h"
#include "gateway/policy.h"
#include "sandbox/resources.h"

#define FIRST_UNPRIVILEGED_PORT 1024
#define NAME_RULE "a name is up to 64 letters, digits, dots and dashes, not \"%s\""

static gboolean
is_name(const char *name)
{
    return g_regex_match_simple("^[\\w.-]{1,64}$", name, G_REGEX_DOLLAR_ENDONLY, 0);
}

static gboolean
validate_resource(const ResourceConfig *resource, GError **error)
{
    if (!is_name(resource->name))
        return fail(error, ERROR_INVALID, "resources: " NAME_RULE, resource->name);
    if (resource->deadline_ms <= 0)
        return fail(error, ERROR_INVALID, "resources.%s.deadline must be more than 0",
                    resource->name);
    for (gsize i = 0; i < resource->n_devices; i++)
        if (!g_str_has_prefix(resource->devices[i], "/dev/"))
            return fail(error, ERROR_INVALID, "resources.%s.devices: \"%s\" is not under /dev/",
                        resource->name, resource->devices[i]);
    return TRUE;
}

static gboolean
validate_check_resources(const Config *config, const RepoConfig *repo, GError **error)
{
    for (gsize i = 0; i < repo->n_checks; i++) {
        const CheckConfig *check = repo->checks[i];

        for (gsize j = 0; j < check->n_holds; j++)
            if (resources_find(config, check->holds[j]) == NULL)
                return fail(error, ERROR_INVALID,
                            "checks.%s.holds: \"%s\" is not under `resources`", check->name,
                            check->holds[j]);
    }
    return TRUE;
}

static gboolean
validate_services(const RepoConfig *repo, GError **error)
{
    if (repo->n_services > CHANNEL_MOST_SERVICES)
        return fail(error, ERROR_INVALID, "services: there can be at most %d",
                    CHANNEL_MOST_SERVICES);
    for (gsize i = 0; i < repo->n_services; i++) {
        const ServiceConfig *service = repo->services[i];

        if (!is_name(service->name))
            return fail(error, ERROR_INVALID, "services: " NAME_RULE, service->name);
        if (text_is_empty(service->run))
            return fail(error, ERROR_INVALID, "services.%s needs `run`, the command that starts it",
                        service->name);
        if (service->timeout_ms <= 0)
            return fail(error, ERROR_INVALID, "services.%s.timeout must be more than 0",
                        service->name);
    }
    return TRUE;
}

static gboolean
validate_backend(const SandboxConfig *sandbox, GError **error)
{
    gboolean is_docker = sandbox->backend == SANDBOX_CONFIG__BACKEND__DOCKER;

    if (is_docker && text_is_empty(sandbox->image))
        return fail(error, ERROR_INVALID, "sandbox.backend is docker, so sandbox.image is needed");
    if (!is_docker && sandbox->image != NULL)
        return fail(error, ERROR_INVALID, "sandbox.image is only for `backend: docker`");
    if (sandbox->has_network && sandbox->network != SANDBOX_CONFIG__NETWORK__TRUE &&
        sandbox->backend == SANDBOX_CONFIG__BACKEND__NONE)
        return fail(error, ERROR_INVALID, "sandbox.network cannot be %s with `backend: none`",
                    pb_enum_name(sandbox_config__network, sandbox->network));
    return TRUE;
}

static gboolean
validate_network(const SandboxConfig *sandbox, GError **error)
{
    for (gsize i = 0; i < sandbox->n_hosts; i++) {
        int port;
        g_autofree char *host = policy_parse_rule(sandbox->hosts[i], &port);

        if (host == NULL)
            return fail(error, ERROR_INVALID,
                        "sandbox.hosts: \"%s\" is not like example.com, \"*.example.com\" or "
                        "example.com:8080",
                        sandbox->hosts[i]);
        if (policy_is_localhost(host) && port == 0)
            return fail(error, ERROR_INVALID,
                        "sandbox.hosts: for %s, list the ports that are needed in sandbox.ports",
                        host);
    }
    for (gsize i = 0; i < sandbox->n_ports; i++)
        if (sandbox->ports[i] < FIRST_UNPRIVILEGED_PORT || sandbox->ports[i] > G_MAXUINT16 ||
            sandbox->ports[i] == GATEWAY_PORT)
            return fail(error, ERROR_INVALID,
                        "sandbox.ports: a sandbox can have the ports from %d to %d except %d, and "
                        "so not %u",
                        FIRST_UNPRIVILEGED_PORT, G_MAXUINT16, GATEWAY_PORT, sandbox->ports[i]);
    if (sandbox->n_hosts + sandbox->n_ports > 0 &&
        sandbox->network == SANDBOX_CONFIG__NETWORK__FALSE)
        return fail(error, ERROR_INVALID,
                    "sandbox.hosts and sandbox.ports need `network: private`, not false");
    return TRUE;
}

gboolean
sandbox_validate(const Config *config, GError **error)
{
    const SandboxConfig *sandbox = config->sandbox;

    for (gsize i = 0; i < sandbox->n_env; i++)
        if (!g_regex_match_simple("^[A-Za-z_]\\w*$", sandbox->env[i], G_REGEX_DOLLAR_ENDONLY, 0))
            return fail(error, ERROR_INVALID,
                        "sandbox.env lists variables by name only, such as DATABASE_URL; their "
                        "values come from the environment that Nightshift starts in");
    if (text_among("", sandbox->read, sandbox->n_read) ||
        text_among("", sandbox->write, sandbox->n_write))
        return fail(error, ERROR_INVALID, "sandbox.read or sandbox.write has an empty path");
    for (gsize i = 0; i < config->n_resources; i++)
        if (!validate_resource(config->resources[i], error))
            return FALSE;
    for (gsize i = 0; i < config->n_repos; i++)
        if (!validate_check_resources(config, config->repos[i], error) ||
            !validate_services(config->repos[i], error))
            return FALSE;
    return validate_backend(sandbox, error) && validate_network(sandbox, error);
}
