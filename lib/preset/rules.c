#include "preset/rules.h"

#include "base/error.h"
#include "base/text.h"
#include "preset/preset.h"

typedef struct {
    gboolean broken;
    const char *key, *complaint;
} AgentConfigRule;

static gboolean
check(const AgentConfigRule *rules, gsize count, const char **out_key, GError **error)
{
    for (const AgentConfigRule *rule = rules; rule < rules + count; rule++) {
        if (rule->broken) {
            *out_key = rule->key;
            return fail(error, ERROR_INVALID, "`%s` %s", rule->key, rule->complaint);
        }
    }
    return TRUE;
}

static char *
name_the_presets(void)
{
    gsize count;
    const Preset *presets = presets_all(&count);
    GString *text = g_string_new("must be one of");

    for (gsize i = 0; i < count; i++)
        g_string_append_printf(text, "%s %s", i > 0 ? "," : "", presets[i].name);
    return g_string_free(text, FALSE);
}

static gboolean
is_price(const PriceConfig *price)
{
    return price->input > 0 && price->output > 0 && price->cache_read >= 0 &&
           price->cache_write >= 0;
}

gboolean
rules_check_agent(const AgentConfig *agent, const char **out_key, GError **error)
{
    g_autofree char *choices = name_the_presets();
    const gboolean preset = !text_is_empty(agent->preset), url = !text_is_empty(agent->url),
                   command = !text_is_empty(agent->command);
    const AgentConfigRule rules[] = {
        { preset + url + command != 1, "preset", "or `command` or `url`: give exactly one" },
        { preset && preset_named(agent->preset) == NULL, "preset", choices },
        { url && !g_regex_match_simple("^https?://[^/]", agent->url, 0, 0), "url",
          "must begin with http:// or https://" },
        { url && text_is_empty(agent->model), "url", "needs a `model` beside it" },
        { command && agent->model != NULL, "model", "means nothing to a `command` agent" },
        { !preset && agent->program != NULL, "program", "goes only with `preset`" },
        { !preset && agent->n_args > 0, "args", "goes only with `preset`" },
        { !command && agent->has_needs_network, "needs_network",
          "goes only with `command`; other agents always reach their model" },
        { !url && agent->key_env != NULL, "key_env", "goes only with `url`; use `env`" },
        { url && agent->n_env > 0, "env", "means nothing to a `url` agent; use `key_env`" },
        { agent->lanes < 1 || agent->lanes > 1024, "lanes", "must be from 1 to 1024" },
        { agent->timeout_ms <= 0, "timeout", "must be more than nothing" },
        { agent->steps < 1, "steps", "must be at least 1" },
        { agent->from_attempt < 1, "from_attempt", "must be at least 1" },
        { agent->diff_bytes < 1 || agent->diff_bytes > 8 << 20, "diff", "must be at most 8MB" },
        { agent->price != NULL && !is_price(agent->price), "price",
          "needs `input` and `output`, in dollars for a million tokens" },
    };

    return check(rules, G_N_ELEMENTS(rules), out_key, error);
}

gboolean
rules_check_budget(const BudgetConfig *budget, const char **out_key, GError **error)
{
    const AgentConfigRule rules[] = {
        { !(budget->run_usd > 0), "run_usd", "must be more than 0" },
        { !(budget->pause_usd > 0), "pause_usd", "must be more than 0" },
        { !(budget->stop_usd >= 0), "stop_usd", "cannot be negative" },
        { budget->window_ms <= 0, "window", "must be more than nothing" },
        { budget->run_tokens < 1, "run_tokens", "must be at least 1" },
        { budget->subscription_percent < 1 || budget->subscription_percent > 100,
          "subscription_percent", "must be from 1 to 100" },
    };

    return check(rules, G_N_ELEMENTS(rules), out_key, error);
}

gboolean
agent_has_tools(const AgentConfig *agent)
{
    return agent->url == NULL;
}
