#include "git/command.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

static GStrv
environment(const char *const *extra)
{
    static const char *const unwanted[] = {
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_COMMON_DIR",
        "GIT_NAMESPACE",
        "GIT_PREFIX",
        "GIT_OBJECT_DIRECTORY",
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    };
    GStrv env = g_get_environ();

    for (gsize i = 0; i < G_N_ELEMENTS(unwanted); i++)
        env = g_environ_unsetenv(env, unwanted[i]);
    env = g_environ_setenv(env, "GIT_TERMINAL_PROMPT", "0", TRUE);
    env = g_environ_setenv(env, "GIT_OPTIONAL_LOCKS", "0", TRUE);
    env = g_environ_setenv(env, "LC_ALL", "C", TRUE);
    for (; extra != NULL && *extra != NULL; extra++) {
        g_auto(GStrv) pair = g_strsplit(*extra, "=", 2);

        env = g_environ_setenv(env, pair[0], pair[1], TRUE);
    }
    return env;
}

gboolean
gitcmd_run(const ProcessSpec *spec, ProcessResult *out_result, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) env = environment(spec->env);
    ProcessSpec git = *spec;

    /* Maintenance would detach and outlive its job. */
    g_strv_builder_add_many(builder, "git", "-c", "core.hooksPath=/dev/null", "-c",
                            "core.fsmonitor=false", "-c", "maintenance.auto=false", "-c",
                            "gc.auto=0", NULL);
    g_strv_builder_addv(builder, (const char **)spec->argv);

    g_auto(GStrv) argv = g_strv_builder_end(builder);

    git.argv = (const char *const *)argv;
    git.env = (const char *const *)env;
    return process_run(&git, out_result, error);
}

char *
gitcmd_read(const char *cwd, const char *const *argv, GError **error)
{
    g_auto(ProcessResult) result = { 0 };

    if (!gitcmd_run(&(ProcessSpec){ .argv = argv, .cwd = cwd }, &result, error))
        return NULL;
    if (result.status != 0) {
        g_autofree char *complaint = text_one_line(result.err, 1000);

        fail(error, ERROR_FAILED, "git %s: %s", argv[0], text_or(complaint, "it gave no reason"));
        return NULL;
    }
    if (result.out_size > 0 && result.out[result.out_size - 1] == '\n')
        result.out[result.out_size - 1] = '\0';
    return g_steal_pointer(&result.out);
}

gboolean
gitcmd_do(const char *cwd, const char *const *argv, GError **error)
{
    g_autofree char *output = gitcmd_read(cwd, argv, error);

    return output != NULL;
}
