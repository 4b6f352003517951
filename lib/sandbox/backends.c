/* A plan as the arguments of bubblewrap or of Docker. */
#include "sandbox/plan.h"

#include "base/list.h"
#include "base/site.h"

#include <unistd.h>

#define add(words, ...) g_strv_builder_add_many(words, __VA_ARGS__, NULL)

static void
add_bubblewrap_mount(GStrvBuilder *words, const ViewMount *mount)
{
    static const char *const options[] = {
        [MOUNT_READ] = "--ro-bind", [MOUNT_WRITE] = "--bind",   [MOUNT_DEVICE] = "--dev-bind",
        [MOUNT_EMPTY] = "--tmpfs",  [MOUNT_LINK] = "--symlink",
    };

    add(words, options[mount->kind]);
    if (mount->from != NULL)
        add(words, mount->from);
    add(words, mount->to);
}

/*
 * No --die-with-parent: a bwrap killed while it starts leaves its child waiting for ever. It runs
 * on instead, and init finds the channel closed.
 */
static void
add_bubblewrap(GStrvBuilder *words, const SandboxPlan *plan)
{
    add(words, "bwrap", "--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts",
        "--new-session", "--cap-drop", "ALL", "--as-pid-1");
    if (!plan->shares_network)
        add(words, "--unshare-net");
    if (getuid() == 0)
        add(words, "--uid", G_STRINGIFY(PLAN_UID_FOR_ROOT));
    add(words, "--proc", "/proc"); /* A relocatable git finds its own files through it. */
    if (plan->place->home != NULL)
        add(words, "--dev", "/dev");
    else
        add(words, "--dev-bind", "/dev/null", "/dev/null", "--dev-bind", "/dev/urandom",
            "/dev/urandom");
    FOR_EACH (ViewMount, mount, plan->view->mounts)
        add_bubblewrap_mount(words, mount);
    add(words, "--chdir", plan->view->tree, PLAN_INIT_AT);
}

/* --mount takes a line of CSV. */
static void
append_field(GString *line, const char *key, const char *value)
{
    g_autoptr(GString) escaped = g_string_new(value);

    g_string_replace(escaped, "\"", "\"\"", 0);
    g_string_append_printf(line, ",\"%s=%s\"", key, escaped->str);
}

static void
add_docker_mount(GStrvBuilder *words, const ViewMount *mount)
{
    if (mount->kind == MOUNT_DEVICE) {
        add(words, "--device", mount->from);
        return;
    }
    if (mount->kind == MOUNT_LINK) /* Docker makes none. */
        return;

    g_autoptr(GString) line = g_string_new(mount->from != NULL ? "type=bind" : "type=tmpfs");

    if (mount->from != NULL)
        append_field(line, "source", mount->from);
    append_field(line, "target", mount->to);
    if (mount->kind == MOUNT_READ)
        g_string_append(line, ",readonly");
    add(words, "--mount", line->str);
}

static void
add_docker(GStrvBuilder *words, const SandboxPlan *plan, const char *socket)
{
    g_autofree char *user = g_strdup_printf("%u:%u", getuid(), getgid());
    ViewMount channel = { MOUNT_READ, (char *)socket, SANDBOX_ROOT "/channel" };

    add(words, "docker", "run", "--rm", "--interactive", "--init=false", "--log-driver=none",
        "--label=nightshift", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--user", user,
        "--network", plan->shares_network ? "host" : "none", "--workdir", plan->view->tree);
    FOR_EACH (ViewMount, mount, plan->view->mounts)
        add_docker_mount(words, mount);
    add_docker_mount(words, &channel);
    add(words, "--entrypoint", PLAN_INIT_AT, "--", plan->place->config->sandbox->image,
        CHANNEL_CONNECT_OPTION, channel.to);
}

GStrv
plan_command_line(const SandboxPlan *plan, const char *socket)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *init = site_program("init");

    if (plan->backend == SANDBOX_CONFIG__BACKEND__BUBBLEWRAP)
        add_bubblewrap(words, plan);
    else if (plan->backend == SANDBOX_CONFIG__BACKEND__DOCKER)
        add_docker(words, plan, socket);
    else
        add(words, init);
    g_strv_builder_addv(words, (const char **)plan->argv);
    return g_strv_builder_end(words);
}
