#include "preflight/preflight.h"

#include "base/error.h"
#include "config/load.h"
#include "output.h"
#include "preflight/needs.h"
#include "sandbox/sandbox.h"
#include "task/task.h"

/* With less, not even the store and one working copy of a small project fit. */
#define HOPELESS_DISK_BYTES ((guint64)4 * 1024 * 1024)

static void
warn(const char *subject, const char *name, GError **cause)
{
    output_note("warning: %s %s: %s", subject, name, (*cause)->message);
    g_clear_error(cause);
}

/* The night goes on without one of several workers, but not without the last, or the reviewer. */
static gboolean
can_do_without(const Config *config, const AgentConfig *agent)
{
    const RolesConfig *roles = config->roles;

    if (g_strcmp0(roles->review, agent->name) == 0 || g_strcmp0(roles->research, agent->name) == 0)
        return FALSE;
    for (gsize i = 0; i < roles->n_work; i++)
        if (needs_agent_installed(config, config_agent(config, roles->work[i]), NULL))
            return TRUE;
    return FALSE;
}

static gboolean
check_agents(const Config *config, gboolean needs_agent, GError **error)
{
    g_autoptr(GError) cause = NULL;

    for (gsize i = 0; needs_agent && i < config->n_agents; i++) {
        const AgentConfig *agent = config->agents[i];
        g_autofree char *roles = needs_roles_of(config->roles, agent->name);

        if (roles == NULL)
            continue;
        if (!needs_agent_installed(config, agent, &cause) && !can_do_without(config, agent))
            return fail(error, ERROR_INVALID, "agent %s: %s", agent->name, cause->message);
        if (cause != NULL || !needs_agent_login(agent, &cause))
            warn("agent", agent->name, &cause);
    }
    return TRUE;
}

/* A check's missing program is only a warning: the gate's first run will report it in detail. */
static gboolean
check_commands(const Config *config, const RepoConfig *repo, GError **error)
{
    GError *cause = NULL;

    if (repo->setup != NULL && !needs_program_of(config, repo->setup, error)) {
        g_prefix_error(
            error, "the setup of %s (`setup` in " CONFIG_FILE_NAME ") cannot run: ", repo->name);
        return FALSE;
    }
    for (gsize i = 0; repo->setup == NULL && i < repo->n_checks; i++)
        if (!needs_program_of(config, repo->checks[i]->run, &cause))
            warn("check", repo->checks[i]->name, &cause);
    return TRUE;
}

static gboolean
check_machine(const Config *config, GError **error)
{
    g_autoptr(GError) cause = NULL;
    guint64 room;

    if (!needs_git(error))
        return FALSE;
    if (!needs_disk(config, &room, &cause) && room >= HOPELESS_DISK_BYTES)
        warn("the", "disk", &cause);
    if (cause != NULL || !sandbox_probe(config, &cause))
        return fail(error, ERROR_INVALID, "%s", cause->message);
    return TRUE;
}

gboolean
preflight_check(const Config *config, gboolean needs_agent, GError **error)
{
    GError *cause = NULL;

    if (!config_check_for_work(config, needs_agent, error) || !check_machine(config, error) ||
        !check_agents(config, needs_agent, error))
        return FALSE;
    for (gsize i = 0; i < config->n_repos; i++)
        if (!check_commands(config, config->repos[i], error))
            return FALSE;
    for (gsize i = 0; i < config->n_notify; i++)
        if (!needs_secrets(config->notify[i], &cause))
            warn("a", "notification", &cause);
    return TRUE;
}
