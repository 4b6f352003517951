/* What values must be, beyond their types. Nothing here looks at the machine. */
#include "config/loader.h"

#include "check/config.h"
#include "github/github.h"
#include "notify/settings.h"
#include "preset/preset.h"
#include "preset/rules.h"
#include "sandbox/sandbox.h"

#include <string.h>

#define MOST_REPOS 200
#define MOST_CHECKS 100
#define MOST_AGENTS 100

static gboolean
check_range(const YamlNode *map, const char *key, gint64 value, gint64 least, gint64 most,
            GError **error)
{
    if (value >= least && value <= most)
        return TRUE;
    return fail_at(error, node_near(map, key), "%s: must be from %ld to %ld", key, (long)least,
                   (long)most);
}

static gboolean
check_count(const YamlNode *map, const char *key, gsize count, gsize most, GError **error)
{
    return count <= most ||
           fail_at(error, node_near(map, key), "%s: there can be at most %zu", key, most);
}

static gboolean
check_repo_paths(const YamlNode *repo, const char *key, char **paths, gsize count, GError **error)
{
    for (gsize i = 0; i < count; i++)
        if (!config_normalize_pattern(paths[i]))
            return fail_at(error, node_near(repo, key),
                           "%s: '%s' is not inside the repository; write it from the root, as in "
                           "src/**",
                           key, paths[i]);
    return TRUE;
}

gboolean
config_normalize_pattern(char *pattern)
{
    while (g_str_has_prefix(pattern, "./"))
        memmove(pattern, pattern + 2, strlen(pattern + 2) + 1);
    return !g_regex_match_simple("^$|^/|^~/|(^|/)\\.\\.(/|$)", pattern, 0, 0);
}

static gboolean
check_repo(const YamlNode *node, RepoConfig *repo, GError **error)
{
    GError *cause = NULL;

    if (!check_count(node, "checks", repo->n_checks, MOST_CHECKS, error) ||
        !check_repo_paths(node, "copy", repo->copy, repo->n_copy, error) ||
        !check_repo_paths(node, "decrypt", repo->decrypt, repo->n_decrypt, error) ||
        !check_repo_paths(node, "protect", repo->protect, repo->n_protect, error))
        return FALSE;
    if (repo->url != NULL && g_regex_match_simple("^-|^$|^ext::", repo->url, 0, 0))
        return fail_at(error, node_near(node, "url"), "url: '%s' is not a git URL", repo->url);
    if (repo->url != NULL && g_regex_match_simple("^https?://[^/@]*:[^/@]*@", repo->url, 0, 0))
        return fail_at(error, node_near(node, "url"),
                       "url: this holds a password; give that to git's credential helper instead");
    for (gsize i = 0; i < repo->n_checks; i++)
        if (!check_config_expand(repo->checks[i], &cause))
            return node_propagate_error(node_near(node_near(node, "checks"), repo->checks[i]->name),
                                        cause, error);
    return TRUE;
}

static gboolean
check_agent(const YamlNode *node, AgentConfig *agent, GError **error)
{
    g_autoptr(GError) cause = NULL;
    const char *key;

    if (g_ascii_strcasecmp(agent->name, "none") == 0)
        return fail_at(error, node, "'none' means no agent; give this one another name");
    if (agent->preset == NULL && agent->command == NULL && agent->url == NULL &&
        preset_named(agent->name) != NULL)
        agent->preset = g_strdup(agent->name);
    if (!rules_check_agent(agent, &key, &cause))
        return fail_at(error, node_near(node, key), "agent %s: %s", agent->name, cause->message);
    return TRUE;
}

static gboolean
check_variables(const YamlNode *node, char **names, gsize count, GError **error)
{
    for (gsize i = 0; i < count; i++)
        if (!g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*$", names[i], 0, 0))
            return fail_at(error, node_near(node, "env"),
                           "env: list only the names of variables, and export their values");
    return TRUE;
}

static gboolean
check_limits(const YamlNode *top, const Config *config, GError **error)
{
    g_autoptr(GError) cause = NULL;
    const char *key;

    if (!rules_check_budget(config->budget, &key, &cause))
        return fail_at(error, node_near(node_near(top, "budget"), key), "%s", cause->message);
    if (config->gate->proof_timeout_ms <= 0)
        return fail_at(error, node_near(node_near(top, "gate"), "proof_timeout"),
                       "proof_timeout: must be more than nothing");
    return check_count(top, "repos", config->n_repos, MOST_REPOS, error) &&
           check_count(top, "agents", config->n_agents, MOST_AGENTS, error) &&
           check_range(top, "attempts", config->attempts, 1, 100, error) &&
           check_range(top, "repeats", config->repeats, 1, 1000, error) &&
           check_range(node_near(top, "gate"), "slots", config->gate->slots, 1, 64, error);
}

static const YamlNode *
find_sandbox_section(const YamlNode *top, const GError *cause)
{
    if (g_str_has_prefix(cause->message, "services")) /* They have been moved to a repository. */
        return node_near(top, "repos");
    return node_near(top, g_str_has_prefix(cause->message, "resources") ? "resources" : "sandbox");
}

static gboolean
check_sections(const ConfigLoader *loader, GError **error)
{
    const YamlNode *top = loader->document, *notify = node_near(top, "notify");
    const Config *config = loader->config;
    GError *cause = NULL;

    for (gsize i = 0; i < config->n_notify; i++)
        if (!settings_finish_channel(config->notify[i], loader->folder, &cause))
            return node_propagate_error(
                notify->kind == NODE_LIST ? notify->children->pdata[i] : notify, cause, error);
    if (!sandbox_validate(config, &cause))
        return node_propagate_error(find_sandbox_section(top, cause), cause, error);
    if (!github_validate(config, &cause))
        return node_propagate_error(node_near(top, "github"), cause, error);
    if (!settings_finish_heartbeat(config->heartbeat, loader->folder, &cause))
        return node_propagate_error(node_near(top, "heartbeat"), cause, error);
    return settings_check_board(config->board, &cause) ||
           node_propagate_error(node_near(top, "board"), cause, error);
}

gboolean
config_check_values(const ConfigLoader *loader, GError **error)
{
    const YamlNode *top = loader->document;
    const Config *config = loader->config;

    if (!check_limits(top, config, error) || !check_sections(loader, error))
        return FALSE;
    for (gsize i = 0; i < config->n_repos; i++)
        if (!check_repo(node_get(node_get(top, "repos"), config->repos[i]->name), config->repos[i],
                        error))
            return FALSE;
    for (gsize i = 0; i < config->n_agents; i++) {
        AgentConfig *agent = config->agents[i];
        const YamlNode *node = node_near(node_near(top, "agents"), agent->name);

        if (!check_agent(node, agent, error) ||
            !check_variables(node, agent->env, agent->n_env, error))
            return FALSE;
    }
    return TRUE;
}
