#include "sandbox/sandbox.h"

#include <string.h>

static const struct Case {
    const char *name;
    SandboxConfig__Backend backend;
    char *image, *env, *resource, *device, *hold, *host;
    guint32 port;
    gboolean offline;
    const char *refusal;
} cases[] = {
    { "/validate/defaults", .env = "DATABASE_URL", .resource = "gpu-0", .device = "/dev/dri/*" },
    { "/validate/docker", SANDBOX_CONFIG__BACKEND__DOCKER, "node:22", .offline = TRUE },
    { "/validate/docker-without-image", SANDBOX_CONFIG__BACKEND__DOCKER,
      .refusal = "sandbox.image" },
    { "/validate/image-without-docker", .image = "node:22", .refusal = "sandbox.image" },
    { "/validate/offline-unconfined", SANDBOX_CONFIG__BACKEND__NONE, .offline = TRUE,
      .refusal = "sandbox.network" },
    { "/validate/variable-with-value", .env = "TOKEN=secret", .refusal = "sandbox.env" },
    { "/validate/network", .host = "*.example.com:8080", .port = 5432 },
    { "/validate/url-as-host", .host = "https://example.com", .refusal = "sandbox.hosts" },
    { "/validate/every-local-port", .host = "localhost", .refusal = "sandbox.ports" },
    { "/validate/privileged-port", .port = 80, .refusal = "sandbox.ports" },
    { "/validate/hosts-while-offline", .host = "example.com", .offline = TRUE,
      .refusal = "private" },
    { "/validate/resource-name", .resource = "my screen", .refusal = "my screen" },
    { "/validate/known-hold", .resource = "gpu", .hold = "gpu" },
    { "/validate/unknown-hold", .resource = "gpu", .hold = "screen", .refusal = "ui.holds" },
    { "/validate/device-elsewhere", .resource = "gpu", .device = "/home",
      .refusal = "gpu.devices" },
};

static void
test_validate(gconstpointer data)
{
    struct Case c = *(const struct Case *)data;
    ResourceConfig resource = RESOURCE_CONFIG__INIT;
    SandboxConfig sandbox = SANDBOX_CONFIG__INIT;
    CheckConfig check = CHECK_CONFIG__INIT;
    RepoConfig repo = REPO_CONFIG__INIT;
    Config config = CONFIG__INIT;
    g_autoptr(GError) error = NULL;

    resource.name = c.resource;
    resource.devices = &c.device;
    resource.n_devices = c.device != NULL;
    sandbox.backend = c.backend;
    sandbox.image = c.image;
    sandbox.has_network = c.offline;
    if (c.offline)
        sandbox.network = SANDBOX_CONFIG__NETWORK__FALSE;
    sandbox.env = &c.env;
    sandbox.n_env = c.env != NULL;
    sandbox.hosts = &c.host;
    sandbox.n_hosts = c.host != NULL;
    sandbox.ports = &c.port;
    sandbox.n_ports = c.port != 0;
    check.name = "ui";
    check.holds = &c.hold;
    check.n_holds = c.hold != NULL;
    repo.checks = (CheckConfig *[]){ &check };
    repo.n_checks = 1;
    config.repos = (RepoConfig *[]){ &repo };
    config.n_repos = 1;
    config.sandbox = &sandbox;
    config.resources = (ResourceConfig *[]){ &resource };
    config.n_resources = c.resource != NULL;

    g_assert_cmpint(sandbox_validate(&config, &error), ==, c.refusal == NULL);
    if (error != NULL && c.refusal != NULL)
        g_assert_true(strstr(error->message, c.refusal) && !strstr(error->message, "secret"));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].name, &cases[i], test_validate);
    return g_test_run();
}
