#include "job/model_hosts.h"

#include "gateway/policy.h"
#include "preset/providers.h"

#include <string.h>

/* An agent's `env` may also name a proxy or a server for the tests, which are not its model. */
#define MODEL_VARIABLE "^\\w*(BASE_URL|API_BASE|ENDPOINT|CONFIG_CONTENT|OLLAMA_HOST)(=|$)"

static void
describe_variable(GString *settings, GPtrArray *rules, const char *entry)
{
    const char *equals = strchr(entry, '=');
    const char *value = equals != NULL ? equals + 1 : g_getenv(entry);

    if (value == NULL)
        return;
    g_string_append_printf(settings, "%.*s=%s\n", (int)strcspn(entry, "="), entry, value);
    if (g_regex_match_simple(MODEL_VARIABLE, entry, G_REGEX_RAW, 0))
        policy_add_urls(rules, value);
}

GStrv
model_hosts_find(const AgentConfig *agent, const SandboxSpec *spec)
{
    GPtrArray *rules = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    g_autoptr(GString) settings = g_string_new(agent->model);

    for (const char *const *word = spec->argv; *word != NULL; word++)
        policy_add_urls(rules, *word);
    for (const char *const *entry = spec->env; *entry != NULL; entry++)
        describe_variable(g_string_append_c(settings, '\n'), rules, *entry);
    for (const SandboxFile *file = spec->home_files; file != NULL && file->name != NULL; file++) {
        g_string_append_printf(settings, "%s\n", file->text);
        policy_add_urls(rules, file->text);
    }
    providers_add_hosts(rules, agent->preset, settings->str);
    return (GStrv)g_ptr_array_free(rules, FALSE);
}

HostVisits *
model_hosts_drop_optional(HostVisits *visits)
{
    gsize kept = 0;

    for (gsize i = 0; visits != NULL && i < visits->n_refused; i++) {
        g_autofree char *host = policy_short_rule(visits->refused[i]);

        if (providers_is_optional(host))
            g_free(visits->refused[i]);
        else
            visits->refused[kept++] = visits->refused[i];
    }
    if (visits != NULL)
        visits->n_refused = kept;
    return visits;
}
