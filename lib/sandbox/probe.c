/* Whether a sandbox can work here, and what to do if not. */
#include "sandbox/sandbox.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

#include <string.h>

#define PROBE_TIMEOUT_MS (10 * MINUTE_MS) /* An image may have to be pulled. */

static gboolean
kernel_says(const char *setting, const char *value)
{
    g_autofree char *path = g_build_filename("/proc/sys", setting, NULL);
    g_autofree char *text = files_read(path);

    return text != NULL && g_str_equal(g_strstrip(text), value);
}

static const char *
bubblewrap_remedy(void)
{
    g_autofree char *program = g_find_program_in_path("bwrap");

    if (program == NULL)
        return "Install bubblewrap: sudo apt install bubblewrap";
    if (g_file_test("/.dockerenv", G_FILE_TEST_EXISTS) ||
        g_file_test("/run/.containerenv", G_FILE_TEST_EXISTS))
        return "Start this container with --security-opt seccomp=unconfined --security-opt "
               "apparmor=unconfined --security-opt systempaths=unconfined";
    if (kernel_says("kernel/apparmor_restrict_unprivileged_userns", "1"))
        return "AppArmor denies bubblewrap its user namespace. Put `profile bwrap /usr/bin/bwrap "
               "flags=(unconfined) { userns, }` in /etc/apparmor.d/bwrap, after `abi <abi/4.0>,`, "
               "and run: sudo apparmor_parser -r /etc/apparmor.d/bwrap";
    if (kernel_says("kernel/unprivileged_userns_clone", "0"))
        return "Allow user namespaces: sudo sysctl kernel.unprivileged_userns_clone=1";
    if (kernel_says("user/max_user_namespaces", "0"))
        return "Allow user namespaces: sudo sysctl user.max_user_namespaces=10000";
    return "bubblewrap needs a kernel that lets this user create namespaces";
}

static gboolean
try_in(const Config *config, const char *folder, gboolean as_git_step, GError **error)
{
    g_autofree char *tree = g_build_filename(folder, "tree", NULL);
    g_autofree char *home = g_build_filename(folder, "home", NULL);
    SandboxPlace place = { config, tree, SANDBOX_ROOT "/tree", as_git_step ? NULL : home, folder };
    SandboxSpec spec = { .command = "exit 0", .timeout_ms = PROBE_TIMEOUT_MS };
    SandboxResult result;

    if (!files_make_folder(tree, error) || !files_make_folder(home, error) ||
        !sandbox_run(&place, &spec, &result, error))
        return FALSE;

    g_autofree char *message = text_one_line(result.tail, 500);

    return result.status == 0 || fail(error, ERROR_FAILED, "the sandbox has no shell: %s", message);
}

static gboolean
try_backends(const Config *config, const char *folder, GError **error)
{
    gboolean is_docker = config->sandbox->backend == SANDBOX_CONFIG__BACKEND__DOCKER;
    g_autoptr(GError) cause = NULL;

    if (!try_in(config, folder, is_docker, &cause))
        return fail(
            error, ERROR_FAILED,
            "%s\n%s\nTo run agents with no isolation at all, set `sandbox: {backend: none}`.",
            cause->message, bubblewrap_remedy());
    if (is_docker && !try_in(config, folder, FALSE, &cause))
        return fail(error, ERROR_FAILED,
                    "%s\nCheck that `docker run --rm %s sh -c true` works, with an engine on this "
                    "machine.",
                    cause->message, config->sandbox->image);
    return TRUE;
}

gboolean
sandbox_probe(const Config *config, GError **error)
{
    if (config->sandbox->backend == SANDBOX_CONFIG__BACKEND__NONE)
        return TRUE;

    g_autofree char *folder = g_dir_make_tmp("nightshift-probe-XXXXXX", error);
    gboolean works = folder != NULL && try_backends(config, folder, error);

    if (folder != NULL)
        files_remove(folder, NULL);
    return works;
}
