/* Agents and their roles. */
#include "config/parse.h"

#include "base/text.h"
#include "config/schema.h"
#include "config/userfile.h"
#include "preset/preset.h"
#include "preset/rules.h"
#include "task/task.h"

#include <string.h>

#define DETECTED_LANES 2
#define LONGEST_PROMPT ((gsize)1024 * 1024)

static void
detect_agent(Loading *loading)
{
    const Preset *preset = preset_detect();

    if (preset == NULL)
        return;

    AgentConfig *agent = pb_new(agent_config);

    agent->name = g_strdup(preset->name);
    agent->preset = g_strdup(preset->name);
    agent->has_lanes = TRUE;
    agent->lanes = DETECTED_LANES;
    pb_append(loading->config, agents, agent);

    g_autofree char *found = g_strdup_printf("%s, in %u lanes", agent->name, agent->lanes);

    config_announce(loading, NULL, "agent", found);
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
settle_role(const Config *config, const Node *node, char **role, const char *fallback,
            gboolean edits, GError **error)
{
    GError *cause = NULL;

    if (node == NULL)
        *role = g_strdup(fallback);
    else if (node_is_none(node))
        g_clear_pointer(role, g_free);
    else if (!config_check_agent_name(config, *role, edits, &cause))
        return node_blame(node, cause, error);
    return TRUE;
}

static gboolean
settle_workers(const Config *config, const Node *node, GError **error)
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
            return node_blame(node, cause, error);
        if (text_among(roles->work[i], roles->work, i))
            return fail_at(error, node, "work: '%s' is given twice; keep one", roles->work[i]);
    }
    return TRUE;
}

static gboolean
settle_roles(const Config *config, const Node *node, GError **error)
{
    RolesConfig *roles = config->roles;
    const char *first = config->n_agents > 0 ? config->agents[0]->name : NULL;

    return settle_role(config, node_get(node, "research"), &roles->research, NULL, TRUE, error) &&
           settle_workers(config, node_get(node, "work"), error) &&
           settle_role(config, node_get(node, "review"), &roles->review, first, FALSE, error) &&
           settle_role(config, node_get(node, "board"), &roles->board, first, FALSE, error) &&
           settle_role(config, node_get(node, "triage"), &roles->triage, NULL, FALSE, error);
}

/* Each prompt's path gives way to its text, so that runners need no shared disk. */
static gboolean
read_prompts(const Loading *loading, const Node *node, GError **error)
{
    PromptsConfig *prompts = loading->config->roles->prompts;
    PbType type = PB_TYPE(prompts_config);
    GError *cause = NULL;

    for (guint i = 0; prompts != NULL && i < type->n_fields; i++) {
        char **prompt = G_STRUCT_MEMBER_P(prompts, type->fields[i].offset);

        if (*prompt == NULL)
            continue;

        g_autofree char *path = userfile_absolute(*prompt, loading->folder);
        g_autofree char *text = userfile_read_text(path, LONGEST_PROMPT, &cause);

        if (text == NULL)
            return node_blame(node_near(node, type->fields[i].name), cause, error);
        pb_set(prompt, text);
    }
    return TRUE;
}

gboolean
config_settle_agents(Loading *loading, GError **error)
{
    Config *config = loading->config;
    const Node *roles = node_get(loading->document, "roles");

    if (node_get(loading->document, "agents") == NULL)
        detect_agent(loading);
    for (gsize i = 0; i < config->n_agents; i++) {
        char **program = &config->agents[i]->program;

        if (*program != NULL && strchr(*program, '/') != NULL) {
            g_autofree char *absolute = userfile_absolute(*program, loading->folder);

            pb_set(program, absolute);
        }
    }
    return settle_roles(config, roles, error) &&
           read_prompts(loading, node_get(roles, "prompts"), error);
}
