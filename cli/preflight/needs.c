#include "preflight/needs.h"

#include "base/error.h"
#include "base/site.h"
#include "base/text.h"
#include "detect/detect.h"
#include "git/command.h"
#include "notify/secrets.h"
#include "preset/preset.h"

#include <string.h>
#include <sys/statvfs.h>

#define OLDEST_GIT "2.38" /* for merge-tree --write-tree */

gboolean
needs_git(GError **error)
{
    g_autofree char *version = gitcmd_read(NULL, ARGV("version"), NULL);

    if (version == NULL || strverscmp(version, "git version " OLDEST_GIT) < 0)
        return fail(error, ERROR_INVALID, "%s is too old; install git " OLDEST_GIT " or later",
                    text_or(version, "git"));
    return TRUE;
}

char *
needs_roles_of(const RolesConfig *roles, const char *name)
{
    const struct {
        const char *role, *agent;
    } given[] = {
        { "research", roles->research },
        { "work", text_among(name, roles->work, roles->n_work) ? name : NULL },
        { "review", roles->review },
        { "board", roles->board },
        { "triage", roles->triage },
    };
    g_autoptr(GString) text = g_string_new(NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(given); i++)
        if (g_strcmp0(given[i].agent, name) == 0)
            g_string_append_printf(text, "%s%s", text->len > 0 ? ", " : "", given[i].role);
    return text->len > 0 ? g_strdup(text->str) : NULL;
}

/* False under Docker, where programs come from the image and cannot be checked from here. */
static gboolean
runs_our_programs(const Config *config)
{
    return config->sandbox->backend != SANDBOX_CONFIG__BACKEND__DOCKER;
}

gboolean
needs_program_of(const Config *config, const char *command, GError **error)
{
    static const char *const shell_words[] = {
        "cd",   "export", "set",   "if",     "for",   "while", "until", "case",    "exec", "exit",
        "eval", "trap",   "unset", "ulimit", "umask", "read",  "type",  "command", ".",    NULL,
    };
    g_autoptr(GRegex) settings = g_regex_new("^((?!PATH=)\\w+=[\\w./:]* +)+", 0, 0, NULL);
    g_autofree char *call = g_regex_replace_literal(settings, command, -1, 0, "", 0, NULL);
    g_autofree char *word = g_strndup(call, strcspn(call, " \t\n;&|<>"));

    /* A relative path is not checked, since the setup may create it. */
    if (!runs_our_programs(config) || g_strv_contains(shell_words, word) ||
        !g_regex_match_simple("^(/[\\w.+/-]+|[\\w.+-]+)$", word, 0, 0) || detect_is_installed(word))
        return TRUE;
    if (word[0] == '/')
        return fail(error, ERROR_INVALID, "%s is missing or not executable", word);
    return fail(error, ERROR_INVALID, "%s is not in PATH; install it", word);
}

gboolean
needs_agent_installed(const Config *config, const AgentConfig *agent, GError **error)
{
    const Preset *preset = preset_named(agent->preset);
    g_autofree char *program = preset != NULL ? preset_find_program(agent) : NULL;

    if (agent->key_env != NULL && text_is_empty(g_getenv(agent->key_env)))
        return fail(error, ERROR_INVALID, "%s is not set; export it", agent->key_env);
    if (agent->command != NULL)
        return needs_program_of(config, agent->command, error);
    if (preset != NULL && program == NULL && runs_our_programs(config))
        return fail(error, ERROR_INVALID, "%s is not installed; run npm install -g %s",
                    text_or(agent->program, preset->name), preset->package);
    return TRUE;
}

gboolean
needs_agent_login(const AgentConfig *agent, GError **error)
{
    const Preset *preset = preset_named(agent->preset);

    if (preset == NULL || agent->n_env > 0 || preset_login(preset) != LOGIN_NONE)
        return TRUE;
    return fail(error, ERROR_INVALID, "found no login; start %s once and log in, or export %s",
                preset->name, preset->keys[0]);
}

gboolean
needs_disk(const Config *config, guint64 *out_free, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(site_state());
    struct statvfs disk;

    *out_free = 0;
    if (statvfs(site_state(), &disk) != 0 && statvfs(parent, &disk) != 0)
        return fail_errno(error, "cannot measure the disk at %s", parent);
    *out_free = (guint64)disk.f_bavail * disk.f_frsize;
    if (*out_free >= (guint64)config->heartbeat->disk_free_bytes)
        return TRUE;

    g_autofree char *left = g_format_size(*out_free);
    g_autofree char *wanted = g_format_size(config->heartbeat->disk_free_bytes);

    return fail(error, ERROR_INVALID, "only %s is free at %s; make room for at least %s", left,
                parent, wanted);
}

gboolean
needs_secrets(const NotifyConfig *channel, GError **error)
{
    const char *const secrets[] = { channel->webhook, channel->ntfy, channel->slack,
                                    channel->token };

    for (gsize i = 0; i < G_N_ELEMENTS(secrets); i++) {
        g_autofree char *value = secrets[i] != NULL ? secrets_reveal(secrets[i], error) : NULL;

        if (secrets[i] != NULL && value == NULL)
            return FALSE;
    }
    return TRUE;
}
