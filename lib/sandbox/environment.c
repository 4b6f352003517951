/* A command's environment is an allow-list, as its file system is. */
#include "sandbox/plan.h"

#include "base/text.h"
#include "sandbox/resources.h"

#include <string.h>
#include <unistd.h>

static const char *const toolchain_variables[] = {
    "NVM_DIR",
    "PYENV_ROOT",
    "PYENV_VERSION",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "RBENV_ROOT",
    "RBENV_VERSION",
    "ASDF_DATA_DIR",
    "VOLTA_HOME",
    "JAVA_HOME",
    "GOROOT",
    "DOTNET_ROOT",
    "ANDROID_HOME",
    "CUDA_HOME",
    "CONDA_PREFIX",
    "VIRTUAL_ENV",
    "CC",
    "CXX",
    "PKG_CONFIG_PATH",
    "LIBRARY_PATH",
    "LD_LIBRARY_PATH",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "SHELL",
};
static const char *const certificate_variables[] = {
    "SSL_CERT_FILE",  "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO", "PIP_CERT",
};
static const char *const address_variables[] = {
    "http_proxy",          "https_proxy",         "no_proxy",
    "HTTP_PROXY",          "HTTPS_PROXY",         "NO_PROXY",
    "npm_config_registry", "NPM_CONFIG_REGISTRY", "COREPACK_NPM_REGISTRY",
    "PIP_INDEX_URL",       "UV_DEFAULT_INDEX",    "GOPROXY",
};

static void
set(SandboxPlan *plan, const char *name, const char *value)
{
    if (value != NULL)
        plan->env = g_environ_setenv(plan->env, name, value, TRUE);
}

static void
pass(SandboxPlan *plan, const char *name)
{
    set(plan, name, g_getenv(name));
}

static void
pass_with_file(SandboxPlan *plan, const char *name)
{
    const char *path = g_getenv(name);

    pass(plan, name);
    if (path != NULL && g_path_is_absolute(path))
        view_show(plan->view, MOUNT_READ, path);
}

/* An address with a password in it is a secret. */
static void
pass_addresses(SandboxPlan *plan)
{
    for (gsize i = 0; i < G_N_ELEMENTS(address_variables); i++)
        if (strchr(text_or(g_getenv(address_variables[i]), ""), '@') == NULL)
            pass(plan, address_variables[i]);
}

static void
pass_toolchains(SandboxPlan *plan)
{
    for (gsize i = 0; i < G_N_ELEMENTS(toolchain_variables); i++)
        pass(plan, toolchain_variables[i]);
    for (gsize i = 0; i < G_N_ELEMENTS(certificate_variables); i++)
        pass_with_file(plan, certificate_variables[i]);
}

static void
pass_display(SandboxPlan *plan)
{
    const char *wayland = g_getenv("WAYLAND_DISPLAY");
    g_autofree char *cookies = g_build_filename(plan->view->home, ".Xauthority", NULL);

    pass(plan, "DISPLAY");
    pass_with_file(plan, "XAUTHORITY");
    view_show(plan->view, MOUNT_READ, cookies);
    view_show(plan->view, MOUNT_READ, "/tmp/.X11-unix");
    if (wayland != NULL) {
        g_autofree char *socket = g_canonicalize_filename(wayland, g_get_user_runtime_dir());

        set(plan, "WAYLAND_DISPLAY", socket);
        view_show(plan->view, MOUNT_READ, socket);
    }
}

static void
offer_resources(SandboxPlan *plan)
{
    gboolean unconfined = plan->backend == SANDBOX_CONFIG__BACKEND__NONE;
    const char *path = g_environ_getenv(plan->env, "PATH");
    g_autofree char *folder =
        g_build_filename(unconfined ? plan->place->control : SANDBOX_ROOT, RESOURCES_FOLDER, NULL);
    g_autofree char *socket = g_build_filename(folder, RESOURCES_SOCKET, NULL);
    g_autofree char *longer = path != NULL ? g_strconcat(path, ":", folder, NULL) : NULL;

    set(plan, CHANNEL_RESOURCE_VARIABLE, socket);
    set(plan, "PATH", longer);
    for (const char *const *name = plan->spec->resources; name != NULL && *name != NULL; name++) {
        const ResourceConfig *resource = resources_find(plan->place->config, *name);

        if (resource != NULL && resource->display)
            pass_display(plan);
    }
}

static void
add_users_variables(SandboxPlan *plan)
{
    const SandboxConfig *config = plan->place->config->sandbox;
    gboolean unconfined = plan->backend == SANDBOX_CONFIG__BACKEND__NONE;
    const char *home = unconfined ? plan->place->home : plan->view->home;
    const char *user = getuid() == 0 && !unconfined ? "nightshift" : g_getenv("USER");
    g_autofree char *pnpm_store = g_build_filename(home, ".cache/pnpm/store", NULL);

    set(plan, "HOME", home);
    set(plan, "USER", user);
    set(plan, "LOGNAME", user);
    /* Test runners then never watch files, ask questions or reuse a server that is running. */
    set(plan, "CI", "true");
    /* No output is a terminal, but tests that pretend it is expect an ordinary one. */
    set(plan, "TERM", "xterm");
    /* HOME and the tree are different mounts, which no hard link can cross. */
    set(plan, "pnpm_config_store_dir", pnpm_store);
    set(plan, "UV_LINK_MODE", "copy");
    /* In HOME, an environment would keep packages that the lockfile has dropped. */
    set(plan, "POETRY_VIRTUALENVS_IN_PROJECT", "true");
    set(plan, "PIPENV_VENV_IN_PROJECT", "1");
    pass(plan, "TZ");
    pass_addresses(plan);
    if (plan->backend != SANDBOX_CONFIG__BACKEND__DOCKER) {
        set(plan, "LANG", "C.UTF-8"); /* Unless the user has one. */
        pass_toolchains(plan);
    }
    /* The machine's own /tmp may be in memory, or shown read-only. */
    if (unconfined || text_among("/tmp", config->read, config->n_read))
        set(plan, "TMPDIR", "/var/tmp");
    for (gsize i = 0; i < config->n_env; i++)
        pass(plan, config->env[i]);
    if (resources_are_offered(plan->place))
        offer_resources(plan);
    set(plan, CHANNEL_YIELD_VARIABLE, "1");
    set(plan, SANDBOX_PATH_VARIABLE, g_environ_getenv(plan->env, "PATH"));
}

void
plan_add_environment(SandboxPlan *plan)
{
    plan->env = g_new0(char *, 1);
    if (plan->backend != SANDBOX_CONFIG__BACKEND__DOCKER)
        set(plan, "PATH", text_or(g_getenv("PATH"), "/usr/local/bin:/usr/bin:/bin"));
    if (plan->place->home != NULL)
        add_users_variables(plan);
    for (const char *const *entry = plan->spec->env; entry != NULL && *entry != NULL; entry++) {
        g_auto(GStrv) pair = g_strsplit(*entry, "=", 2);

        set(plan, pair[0], pair[1] != NULL ? pair[1] : g_getenv(pair[0]));
    }
}
