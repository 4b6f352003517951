#include "preset/providers.h"

#include "base/text.h"

#define MANY_PROVIDERS "opencode pi"

/* In a host, "%" stands for the cloud region that the settings name. */
static const struct {
    const char *presets;
    const char *sign; /* a regular expression that shows it is in use; NULL: it always may be */
    const char *hosts;
} providers[] = {
    { "claude", NULL, "api.anthropic.com platform.claude.com" },
    { "codex", NULL, "api.openai.com chatgpt.com auth.openai.com" },
    { "gemini", NULL,
      "generativelanguage.googleapis.com cloudcode-pa.googleapis.com oauth2.googleapis.com" },
    { "gemini", "refresh_token", "www.googleapis.com" },
    { "qwen", NULL,
      "dashscope.aliyuncs.com dashscope-intl.aliyuncs.com portal.qwen.ai chat.qwen.ai" },
    { "opencode", NULL, "opencode.ai models.dev models.opencode.ai" },
    { "pi", "opencode", "opencode.ai" },
    { "qwen " MANY_PROVIDERS, "openai", "api.openai.com chatgpt.com auth.openai.com" },
    { "qwen " MANY_PROVIDERS, "anthropic", "api.anthropic.com" },
    { "qwen " MANY_PROVIDERS, "gemini|google",
      "generativelanguage.googleapis.com cloudcode-pa.googleapis.com oauth2.googleapis.com" },
    { MANY_PROVIDERS, "openrouter", "openrouter.ai" },
    { MANY_PROVIDERS, "groq", "api.groq.com" },
    { MANY_PROVIDERS, "mistral", "api.mistral.ai" },
    { MANY_PROVIDERS, "deepseek", "api.deepseek.com" },
    { MANY_PROVIDERS, "\\bxai[\"_/]", "api.x.ai" },
    { MANY_PROVIDERS, "cerebras", "api.cerebras.ai" },
    { MANY_PROVIDERS, "together", "api.together.xyz api.together.ai" },
    { MANY_PROVIDERS, "fireworks", "api.fireworks.ai" },
    { MANY_PROVIDERS, "moonshot|kimi", "api.moonshot.ai api.kimi.com" },
    { MANY_PROVIDERS, "minimax", "api.minimax.io" },
    { MANY_PROVIDERS, "\\bzai[\"_/-]", "api.z.ai" },
    { MANY_PROVIDERS, "copilot", "*.githubcopilot.com" },
    { "claude " MANY_PROVIDERS, "bedrock",
      "bedrock-runtime.%.amazonaws.com bedrock.%.amazonaws.com sts.%.amazonaws.com" },
    { "claude gemini " MANY_PROVIDERS, "vertex",
      "aiplatform.googleapis.com %-aiplatform.googleapis.com oauth2.googleapis.com" },
};

/* Usage statistics, updates and lists of plugins. */
static const char *const optional_hosts[] = {
    "ab.chatgpt.com", "play.googleapis.com", "*.rum.aliyuncs.com", "*.datadoghq.com", "*.sentry.io",
};

static char *
find_region(const char *settings)
{
    g_autoptr(GRegex) regex =
        g_regex_new("(?:REGION|CLOUD_LOCATION)\\W+([a-z][a-z0-9-]+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    return g_regex_match(regex, settings, 0, &match) ? g_match_info_fetch(match, 1)
                                                     : g_strdup("us-east-1");
}

static void
add_hosts(GPtrArray *hosts, const char *list, const char *region)
{
    g_auto(GStrv) names = g_strsplit(list, " ", -1);

    for (char **name = names; *name != NULL; name++) {
        GString *host = g_string_new(*name);

        g_string_replace(host, "%", region, 1);
        g_ptr_array_add(hosts, g_string_free(g_string_append(host, ":443"), FALSE));
    }
}

void
providers_add_hosts(GPtrArray *hosts, const char *preset, const char *settings)
{
    g_autofree char *region = find_region(settings);

    for (gsize i = 0; i < G_N_ELEMENTS(providers); i++)
        if (text_names(providers[i].presets, preset) &&
            (providers[i].sign == NULL ||
             g_regex_match_simple(providers[i].sign, settings, G_REGEX_RAW | G_REGEX_CASELESS, 0)))
            add_hosts(hosts, providers[i].hosts, region);
}

gboolean
providers_is_optional(const char *host)
{
    for (gsize i = 0; i < G_N_ELEMENTS(optional_hosts); i++)
        if (g_pattern_match_simple(optional_hosts[i], host))
            return TRUE;
    return FALSE;
}
