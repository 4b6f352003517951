#include "preset/preset.h"

#include "base/files.h"
#include "base/text.h"

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define NOTHING ((const char *const[]){ NULL })
#define FILES(...) ((const PresetFile[]){ __VA_ARGS__, { NULL } })

/* For the CLIs that can use any provider. */
#define PROVIDER_KEYS                                                                              \
    LIST("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY",  \
         "OPENROUTER_API_KEY", "OPENCODE_API_KEY", "GROQ_API_KEY", "MISTRAL_API_KEY",              \
         "DEEPSEEK_API_KEY", "XAI_API_KEY")

#define OPENCODE_READ_ONLY                                                                         \
    "OPENCODE_PERMISSION={\"edit\":\"deny\",\"bash\":\"deny\",\"webfetch\":\"deny\","              \
    "\"task\":\"deny\",\"external_directory\":\"allow\"}"

/*
 * For a reviewer, the arguments turn off the repository's hooks and servers, which the worker could
 * have edited. No role gets the connectors of the user's account, which can act on their mail or
 * files.
 */
static const Preset presets[] = {
    {
        .name = "claude",
        .package = "@anthropic-ai/claude-code",
        .common = LIST("-p", "--output-format", "stream-json", "--verbose"),
        /* Unlike skipping permissions altogether, this also works for root. */
        .worker = LIST("--permission-mode", "acceptEdits", "--allowedTools",
                       "Bash,Read,Edit,Write,WebFetch,WebSearch", "--permission-prompts", "none"),
        .read_only = LIST("--tools", "Read,Grep,Glob", "--allowedTools", "Read,Grep,Glob",
                          "--permission-mode", "dontAsk", "--setting-sources", "user",
                          "--strict-mcp-config"),
        .settings =
            LIST("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "ENABLE_CLAUDEAI_MCP_SERVERS=false"),
        .read_only_settings = NOTHING,
        .cap_option = "--max-budget-usd",
        .keys = LIST("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_USE_BEDROCK",
                     "CLAUDE_CODE_USE_VERTEX"),
        .plan_key = "CLAUDE_CODE_OAUTH_TOKEN",
        .variables = LIST("ANTHROPIC_BASE_URL", "ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_*",
                          "ANTHROPIC_CUSTOM_HEADERS", "CLAUDE_CODE_MAX_RETRIES"),
        .files = FILES({ ".claude", "settings.json", "CLAUDE_CONFIG_DIR", "model apiKeyHelper env",
                         "apiKeyHelper|ANTHROPIC_(API_KEY|AUTH_TOKEN)|CLAUDE_CODE_USE_" },
                       { "", ".claude.json", "CLAUDE_CONFIG_DIR", "primaryApiKey oauthAccount",
                         "\"primaryApiKey\":\\s*\"[^\"]" },
                       { ".claude", ".credentials.json", "CLAUDE_CONFIG_DIR", "claudeAiOauth",
                         "claudeAiOauth", "claudeAiOauth" }),
    },
    {
        .name = "codex",
        .package = "@openai/codex",
        /*
         * A login shell would reset PATH, and lose the user's toolchains. Apps and plugins are the
         * account's connectors, and for plugins it would ask for a code host in every run.
         */
        .common = LIST("exec", "--json", "--config", "allow_login_shell=false",
                       "--skip-git-repo-check", "--disable", "unbounded_connection_retries",
                       "--disable", "apps", "--disable", "plugins"),
        .worker = LIST("--dangerously-bypass-approvals-and-sandbox"),
        .read_only = LIST("--sandbox", "read-only"),
        .settings = NOTHING,
        .read_only_settings = NOTHING,
        .keys = LIST("CODEX_API_KEY"),
        .variables = NOTHING,
        .files = FILES({ ".codex", "config.toml", "CODEX_HOME",
                         "model model_provider model_providers model_reasoning_effort "
                         "openai_base_url profile profiles",
                         "(?m)^\\s*model_provider\\s*=\\s*\"(?!openai\")" },
                       { ".codex", "auth.json", "CODEX_HOME", NULL, "OPENAI_API_KEY|tokens",
                         "\"access_token\"" }),
    },
    {
        .name = "opencode",
        .package = "opencode-ai",
        .common = LIST("run", "--format", "json", "--title", "nightshift"),
        .worker = LIST("--auto"),
        .read_only = NOTHING,
        .settings = LIST("OPENCODE_DISABLE_AUTOUPDATE=1"),
        .read_only_settings = LIST("OPENCODE_DISABLE_PROJECT_CONFIG=1", OPENCODE_READ_ONLY),
        .hooks = LIST(".opencode"),
        .stamped = LIST("opencode.json", "opencode.jsonc", ".opencode/opencode.json",
                        ".opencode/opencode.jsonc"),
        .keys = PROVIDER_KEYS,
        .variables = LIST("OPENCODE_CONFIG_CONTENT", "OPENCODE_DISABLE_*"),
        .files = FILES({ ".local/share", "opencode/auth.json", "XDG_DATA_HOME", NULL, "\"type\"" },
                       { ".config", "opencode/opencode.json", "XDG_CONFIG_HOME",
                         "model small_model provider", "\"provider\"" },
                       { ".config", "opencode/opencode.jsonc", "XDG_CONFIG_HOME",
                         "model small_model provider", "\"provider\"" }),
    },
    {
        .name = "qwen",
        .package = "@qwen-code/qwen-code",
        .common = LIST("--output-format", "stream-json"),
        .worker = LIST("--approval-mode", "yolo"),
        .read_only = LIST("--approval-mode", "plan", "--safe-mode"),
        .settings = NOTHING,
        .read_only_settings = NOTHING,
        .hooks = LIST(".qwen", ".env"),
        .stamped = LIST(".qwen/settings.json"),
        .keys = LIST("OPENAI_API_KEY", "DASHSCOPE_API_KEY"),
        .variables = LIST("OPENAI_BASE_URL", "OPENAI_MODEL"),
        .files = FILES({ ".qwen", "settings.json", NULL, "security model modelProviders env",
                         "apiKey|envKey" },
                       { ".qwen", ".env", NULL, NULL, "API_KEY" },
                       { ".qwen", "oauth_creds.json", NULL, NULL, "access_token", "access_token" }),
    },
    {
        .name = "gemini",
        .package = "@google/gemini-cli",
        .common = LIST("--output-format", "stream-json", "--skip-trust"),
        .worker = LIST("--approval-mode", "yolo"),
        .read_only = LIST("--approval-mode", "plan"),
        .settings = NOTHING,
        .read_only_settings = NOTHING,
        .hooks = LIST(".gemini", ".env"),
        .keys = LIST("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        .variables = LIST("GOOGLE_GEMINI_BASE_URL", "GEMINI_MODEL", "GOOGLE_CLOUD_PROJECT",
                          "GOOGLE_CLOUD_LOCATION", "GOOGLE_GENAI_USE_VERTEXAI"),
        .files = FILES({ ".gemini", "settings.json", NULL, "security model" },
                       { ".gemini", ".env", NULL, NULL, "API_KEY" },
                       { ".gemini", "oauth_creds.json", NULL, NULL, "_token", "_token" }),
        .refresh_is_reusable = TRUE,
    },
    {
        .name = "pi",
        .package = "@mariozechner/pi-coding-agent",
        .common = LIST("-p", "--mode", "json", "--offline"),
        .worker = NOTHING,
        .read_only = LIST("--tools", "read,grep,find,ls", "--no-extensions"),
        .settings = NOTHING,
        .read_only_settings = NOTHING,
        .hooks = LIST(".pi"),
        .keys = PROVIDER_KEYS,
        .variables = NOTHING,
        .files = FILES({ ".pi/agent", "auth.json", "PI_CODING_AGENT_DIR", NULL, "\"type\"" },
                       { ".pi/agent", "models.json", "PI_CODING_AGENT_DIR", NULL, "apiKey" },
                       { ".pi/agent", "settings.json", "PI_CODING_AGENT_DIR",
                         "defaultProvider defaultModel defaultThinkingLevel" }),
    },
};

const Preset *
presets_all(gsize *out_count)
{
    *out_count = G_N_ELEMENTS(presets);
    return presets;
}

const Preset *
preset_named(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(presets); i++)
        if (g_strcmp0(presets[i].name, name) == 0)
            return &presets[i];
    return NULL;
}

char *
preset_find_program(const AgentConfig *agent)
{
    return g_find_program_in_path(text_or(agent->program, agent->preset));
}

const Preset *
preset_detect(void)
{
    const Preset *installed = NULL;

    for (const Preset *preset = presets; preset < presets + G_N_ELEMENTS(presets); preset++) {
        g_autofree char *program = g_find_program_in_path(preset->name);

        if (program != NULL && preset_login(preset) != LOGIN_NONE)
            return preset;
        if (program != NULL && installed == NULL)
            installed = preset;
    }
    return installed;
}

static gboolean
is_set(const char *variable)
{
    return variable != NULL && !text_is_empty(g_getenv(variable));
}

char *
preset_file_path(const PresetFile *file)
{
    return is_set(file->moved_by)
               ? g_build_filename(g_getenv(file->moved_by), file->name, NULL)
               : g_build_filename(g_get_home_dir(), file->folder, file->name, NULL);
}

static LoginKind
login_in(const PresetFile *file)
{
    g_autofree char *path = preset_file_path(file);
    g_autofree char *text = file->sign != NULL ? files_read(path) : NULL;

    if (text == NULL || !g_regex_match_simple(file->sign, text, G_REGEX_RAW, 0))
        return LOGIN_NONE;
    return file->plan != NULL && g_regex_match_simple(file->plan, text, G_REGEX_RAW, 0)
               ? LOGIN_SUBSCRIPTION
               : LOGIN_PAID;
}

/*
 * With both a key and a subscription the login counts as paid, because missing real spend is the
 * worse mistake.
 */
LoginKind
preset_login(const Preset *preset)
{
    LoginKind found = is_set(preset->plan_key) ? LOGIN_SUBSCRIPTION : LOGIN_NONE;

    for (const char *const *key = preset->keys; *key != NULL; key++)
        if (is_set(*key))
            return LOGIN_PAID;
    for (const PresetFile *file = preset->files; file->name != NULL; file++) {
        LoginKind kind = login_in(file);

        if (kind == LOGIN_PAID)
            return kind;
        if (kind != LOGIN_NONE)
            found = kind;
    }
    return found;
}
