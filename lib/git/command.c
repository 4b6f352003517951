#include "git/command.h"

#include "base/error.h"
#include "base/files.h"
#include "base/site.h"
#include "base/text.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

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
    env = process_env_with(env, ARGV("GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "LC_ALL=C"));
    return process_env_with(env, extra);
}

static gboolean
is_ours(const char *folder)
{
    if (folder == NULL || site_state() == NULL)
        return FALSE;
    if (g_str_has_prefix(folder, site_state()))
        return TRUE;

    g_autofree char *slots = site_slots();

    return slots != NULL && g_str_has_prefix(folder, slots);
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
    /* A user who forbids git to find bare repositories by itself does not mean our mirrors. */
    if (is_ours(spec->cwd))
        g_strv_builder_add_many(builder, "-c", "safe.bareRepository=all", NULL);
    g_strv_builder_addv(builder, (const char **)spec->argv);

    g_auto(GStrv) argv = g_strv_builder_end(builder);

    git.argv = (const char *const *)argv;
    git.env = (const char *const *)env;
    return process_run(&git, out_result, error);
}

gboolean
gitcmd_require(const ProcessSpec *spec, const char *context, ProcessResult *out_result,
               GError **error)
{
    if (!gitcmd_run(spec, out_result, error))
        return FALSE;
    if (out_result->status == 0)
        return TRUE;
    g_autofree char *complaint = text_one_line(out_result->err, 1000);

    return fail(error, ERROR_FAILED, "%s: %s", context, text_or(complaint, "it gave no reason"));
}

static char *
take_output(ProcessResult *result)
{
    if (result->out_size > 0 && result->out[result->out_size - 1] == '\n')
        result->out[result->out_size - 1] = '\0';
    return g_steal_pointer(&result->out);
}

char *
gitcmd_read(const char *cwd, const char *const *argv, GError **error)
{
    g_autofree char *context = g_strconcat("git ", argv[0], NULL);
    g_auto(ProcessResult) result = { 0 };

    if (!gitcmd_require(&(ProcessSpec){ .argv = argv, .cwd = cwd }, context, &result, error))
        return NULL;
    return take_output(&result);
}

gboolean
gitcmd_do(const char *cwd, const char *const *argv, GError **error)
{
    g_autofree char *output = gitcmd_read(cwd, argv, error);

    return output != NULL;
}

/* SIGPIPE is a connection that broke. */
gboolean
gitcmd_was_killed(const ProcessResult *result)
{
    const int number = result->status - 128;

    if (result->status == 0 || result->timed_out)
        return FALSE;
    return (number > 0 && number <= SIGSYS && number != SIGPIPE) ||
           strstr(result->err, "died of signal 9") != NULL;
}

gboolean
gitcmd_lacked_room(const char *complaint)
{
    return error_tells_of_full_disk(complaint) && strstr(complaint, "remote: ") == NULL;
}

gboolean
gitcmd_tells_of_outage(const char *complaint)
{
    return strstr(complaint, "[remote rejected]") == NULL &&
           g_regex_match_simple("could not resolve|couldn't connect|failed to connect|timed out|"
                                "connection (refused|reset|closed)|unreachable|no route to host|"
                                "temporary failure|returned error: (429|5\\d\\d)|early EOF|"
                                "empty reply|hung up unexpectedly|unexpected disconnect|"
                                "no such host|i/o timeout|HTTP 5\\d\\d",
                                complaint, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

gboolean
gitcmd_run_to_end(const ProcessSpec *spec, ProcessResult *out_result, GError **error)
{
    return gitcmd_run(spec, out_result, error) &&
           (!gitcmd_was_killed(out_result) ||
            fail(error, ERROR_FAILED, "git %s was killed", spec->argv[0]));
}

char *
gitcmd_ask(const char *folder, const char *const *argv, GError **error)
{
    g_auto(ProcessResult) result = { 0 };

    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return g_strdup("");
    if (!gitcmd_run_to_end(&(ProcessSpec){ .argv = argv, .cwd = folder }, &result, error))
        return NULL;
    return result.status == 0 ? take_output(&result) : g_strdup("");
}

gboolean
gitcmd_remove_ref_lock(const char *complaint, const char *commit)
{
    g_auto(GStrv) parts = g_regex_split_simple("Unable to create '(.*\\.lock)': File exists",
                                               complaint, G_REGEX_RAW, 0);
    g_autofree char *expected = g_strv_length(parts) > 1 ? files_read(parts[1]) : NULL;

    return expected != NULL && g_str_has_prefix(expected, commit) && unlink(parts[1]) == 0;
}
