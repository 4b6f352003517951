/* Agents and their roles. */
#include "config/loader.h"

#include "base/text.h"
#include "preset/preset.h"
#include "preset/rules.h"
#include "task/task.h"
#include "userfile.h"
#include "yaml/schema.h"

#include <string.h>

#define DETECTED_LANES 2
#define LONGEST_PROMPT ((gsize)1024 * 1024)

static void
detect_agent(ConfigLoader *loader)
{
    const Preset *preset = preset_detect();

    if (preset == NULL)
        return;

    AgentConfig *agent = pb_new(agent_config);

    agent->name = g_strdup(preset->name);
    agent->preset = g_strdup(preset->name);
    agent->has_lanes = TRUE;
    agent->lanes = DETECTED_LANES;
    pb_append(loader->config, agents, agent);

    g_autofree char *found = g_strdup_printf("%s, in %u lanes", agent->name, agent->lanes);

    loader_note_detected(loader, NULL, "agent", found);
}

gboolean
config_check_agent_name(const Config *config, const char *name, gboolean edits, GError **error)
{
    const AgentConfig *agent = config_agent(config, name);

    if (agent != NULL)
        return !edits || agent_has_tools(agent) ||
               fail(error, ERROR_INVALID, "'%s' is a url agent, which can judge but has no tools",
                    name);

    g_autofree const char **names = g_new0(const char *, config->n_agents + 1);

    for (gsize i = 0; i < config->n_agents; i++)
        names[i] = config->agents[i]->name;

    g_autofree char *advice = schema_suggest(name, names, "the agents are");

    return fail(error, ERROR_INVALID, "there is no agent '%s'; %s", name, advice);
}

/* `node` is the role's own, or NULL where the file is silent and `fallback` takes it. */
static gboolean
resolve_role(const Config *config, const YamlNode *node, char **role, const char *fallback,
             gboolean edits, GError **error)
{
    GError *cause = NULL;

    if (node == NULL)
        *role = g_strdup(fallback);
    else if (node_is_none(node))
        g_clear_pointer(role, g_free);
    else if (!config_check_agent_name(config, *role, edits, &cause))
        return node_propagate_error(node, cause, error);
    return TRUE;
}

static gboolean
resolve_workers(const Config *config, const YamlNode *node, GError **error)
{
    RolesConfig *roles = config->roles;
    GError *cause = NULL;

    for (gsize i = 0; node == NULL && i < config->n_agents; i++)
        if (agent_has_tools(config->agents[i]))
            pb_append(roles, work, g_strdup(config->agents[i]->name));
    if (node_is_none(node))
        g_free(roles->work[--roles->n_work]);
    for (gsize i = 0; node != NULL && i < roles->n_work; i++) {
        if (!config_check_agent_name(config, roles->work[i], TRUE, &cause))
            return node_propagate_error(node, cause, error);
        if (text_among(roles->work[i], roles->work, i))
            return fail_at(error, node, "work: '%s' is given twice; keep one", roles->work[i]);
    }
    return TRUE;
}

static gboolean
resolve_roles(const Config *config, const YamlNode *node, GError **error)
{
    RolesConfig *roles = config->roles;
    const char *first = config->n_agents > 0 ? config->agents[0]->name : NULL;

    return resolve_role(config, node_get(node, "research"), &roles->research, NULL, TRUE, error) &&
           resolve_workers(config, node_get(node, "work"), error) &&
           resolve_role(config, node_get(node, "review"), &roles->review, first, FALSE, error) &&
           resolve_role(config, node_get(node, "board"), &roles->board, first, FALSE, error) &&
           resolve_role(config, node_get(node, "triage"), &roles->triage, NULL, FALSE, error);
}

/* Replaces each prompt's path with the file's text, so that runners need no shared disk. */
static gboolean
read_prompts(const ConfigLoader *loader, const YamlNode *node, GError **error)
{
    PromptsConfig *prompts = loader->config->roles->prompts;
    PbType type = PB_TYPE(prompts_config);
    GError *cause = NULL;

    for (guint i = 0; prompts != NULL && i < type->n_fields; i++) {
        char **prompt = G_STRUCT_MEMBER_P(prompts, type->fields[i].offset);

        if (*prompt == NULL)
            continue;

        g_autofree char *path = userfile_absolute(*prompt, loader->folder);
        g_autofree char *text = userfile_read_text(path, LONGEST_PROMPT, &cause);

        if (text == NULL)
            return node_propagate_error(node_near(node, type->fields[i].name), cause, error);
        pb_set(prompt, text);
    }
    return TRUE;
}

gboolean
config_resolve_agents(ConfigLoader *loader, GError **error)
{
    Config *config = loader->config;
    const YamlNode *roles = node_get(loader->document, "roles");

    if (node_get(loader->document, "agents") == NULL)
        detect_agent(loader);
    for (gsize i = 0; i < config->n_agents; i++) {
        char **program = &config->agents[i]->program;

        if (*program != NULL && strchr(*program, '/') != NULL) {
            g_autofree char *absolute = userfile_absolute(*program, loader->folder);

            pb_set(program, absolute);
        }
    }
    return resolve_roles(config, roles, error) &&
           read_prompts(loader, node_get(roles, "prompts"), error);
}
