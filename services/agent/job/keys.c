/*
 * A CLI can get its key and its base URL from variables, from its settings files, or from its own
 * defaults. We first find each pair that the CLI might use, and add a route for it. Then every copy
 * of those keys and URLs in the login is replaced, so it does not matter which copy the CLI
 * prefers. Where the URL was a default, the CLI is told the route's URL in its own way.
 */
#include "job/keys.h"

#include "base/json.h"
#include "base/list.h"
#include "base/text.h"
#include "fields.h"

#include <string.h>

/* A shorter key, such as "ollama", is no secret, and may be an ordinary word of the settings. */
#define SHORTEST_KEY_IN_TEXT 12

/* NAME=value, name = "value" or "name": "value", for a regular expression of names. */
#define SETTING(names)                                                                             \
    "(?<![\\w-])(?:" names ")[\"']?[ \\t]*[:=][ \\t]*[\"']?(?:Bearer )?\\K[^\"'\\s,{}]+"

/* The CLIs with one usual provider. The names are those of variables or of settings. */
static const struct MainProvider {
    const char *preset, *keys, *bases;
    const char *default_base; /* NULL if it depends on settings that we do not read */
} main_providers[] = {
    { "claude", SETTING("ANTHROPIC_API_KEY|ANTHROPIC_AUTH_TOKEN|primaryApiKey"),
      SETTING("ANTHROPIC_BASE_URL"), "https://api.anthropic.com" },
    { "codex", SETTING("CODEX_API_KEY|OPENAI_API_KEY"), SETTING("openai_base_url"),
      "https://api.openai.com/v1" },
    { "gemini", SETTING("GEMINI_API_KEY"), SETTING("GOOGLE_GEMINI_BASE_URL"),
      "https://generativelanguage.googleapis.com" },
    { "qwen", SETTING("OPENAI_API_KEY"), SETTING("OPENAI_BASE_URL|baseUrl") },
};

/*
 * The providers that opencode and pi have built in. Their client libraries differ about the path.
 */
static const struct BuiltInProvider {
    const char *id, *keys, *opencode_base, *pi_base;
} built_in_providers[] = {
    { "anthropic", SETTING("ANTHROPIC_API_KEY"), "https://api.anthropic.com/v1",
      "https://api.anthropic.com" },
    { "openai", SETTING("OPENAI_API_KEY"), "https://api.openai.com/v1",
      "https://api.openai.com/v1" },
    { "google", SETTING("GEMINI_API_KEY|GOOGLE_GENERATIVE_AI_API_KEY"),
      "https://generativelanguage.googleapis.com/v1beta",
      "https://generativelanguage.googleapis.com/v1beta" },
    { "openrouter", SETTING("OPENROUTER_API_KEY"), "https://openrouter.ai/api/v1",
      "https://openrouter.ai/api/v1" },
    { "groq", SETTING("GROQ_API_KEY"), "https://api.groq.com/openai/v1",
      "https://api.groq.com/openai/v1" },
    { "mistral", SETTING("MISTRAL_API_KEY"), "https://api.mistral.ai/v1",
      "https://api.mistral.ai" },
    { "deepseek", SETTING("DEEPSEEK_API_KEY"), "https://api.deepseek.com",
      "https://api.deepseek.com" },
    { "xai", SETTING("XAI_API_KEY"), "https://api.x.ai/v1", "https://api.x.ai/v1" },
    { "opencode", SETTING("OPENCODE_API_KEY"), "https://opencode.ai/zen/v1" },
};

/* Where those two keep their providers' settings and keys. */
static const struct ProviderFiles {
    const char *preset, *settings, *auth, *providers, *options, *base;
} provider_files[] = {
    { "opencode", ".config/opencode/opencode.json", ".local/share/opencode/auth.json", "provider",
      "options", "baseURL" },
    { "pi", ".pi/agent/models.json", ".pi/agent/auth.json", "providers", NULL, "baseUrl" },
};

typedef struct {
    Login *login;
    ModelRoutes *routes;
    const char *text; /* all the login's variables and files, as they were at first */
} KeyFinder;

static GPtrArray *
find_all(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);

    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_ptr_array_add(found, g_match_info_fetch(match, 0));
    return found;
}

static char *
text_of(const Login *login)
{
    g_autofree char *variables = g_strjoinv("\n", login->env);
    GString *text = g_string_new(variables);

    for (const SandboxFile *file = (SandboxFile *)login->files->data; file->name != NULL; file++)
        g_string_append_printf(text, "\n[%s]\n%s", file->name, file->text);
    return g_string_free(text, FALSE);
}

/* A setting may hold the key itself, or name the variable that does: X, $X or {env:X}. */
static void
add_keys_meant_by(const KeyFinder *finder, const char *setting, GPtrArray *keys)
{
    g_autoptr(GPtrArray) names =
        find_all("^(\\$|\\{env:)?\\K[A-Z][A-Z0-9]*_[A-Z0-9_]+(?=\\}?$)", setting);
    g_autofree char *pattern =
        names->len > 0 ? g_strdup_printf(SETTING("%s"), (char *)names->pdata[0]) : NULL;

    if (pattern != NULL)
        g_ptr_array_extend_and_steal(keys, find_all(pattern, finder->text));
    else if (*setting != '\0' && *setting != '!' && *setting != '{') /* Not a command or a file. */
        g_ptr_array_add(keys, g_strdup(setting));
}

/* Lends the URL of the routes to `base`; NULL if it added none. */
static const char *
add_routes(const KeyFinder *finder, const char *base, const GPtrArray *keys)
{
    const ModelRoute *route = NULL;

    FOR_EACH (char, key, keys)
        if (base != NULL && !g_str_equal(key, "null"))
            route = routes_add(finder->routes, base, key, NULL);
    return route != NULL ? route->url : NULL;
}

/* Sets `value` at the end of `path`, which ends with NULL, in one of the login's JSON files. */
static void
put_setting(Login *login, const char *name, const char *const *path, const char *value)
{
    SandboxFile *file = login_file(login, name);
    g_autoptr(json_t) settings = json_loads(file->text, 0, NULL);
    json_t *object = settings;

    for (; path[1] != NULL; object = json_object_get(object, *path++))
        if (!json_is_object(json_object_get(object, *path)))
            json_object_set_new(object, *path, json_object());
    if (json_object_get(object, *path) == NULL)
        json_object_set_new(object, *path, json_string(value));
    g_free((char *)file->text);
    file->text = json_dumps(settings, 0);
}

static void
tell_main_base(Login *login, const char *preset, const char *url)
{
    if (g_str_equal(preset, "codex")) {
        g_ptr_array_add(login->arguments, g_strdup("--config"));
        g_ptr_array_add(login->arguments, g_strdup_printf("openai_base_url=\"%s\"", url));
    } else if (g_str_equal(preset, "gemini")) {
        login->env = g_environ_setenv(login->env, "GOOGLE_GEMINI_BASE_URL", url, TRUE);
        /* With a base URL, it no longer infers this from the key. */
        put_setting(login, ".gemini/settings.json",
                    (const char *[]){ "security", "auth", "selectedType", NULL }, "gemini-api-key");
    } else {
        login->env = g_environ_setenv(login->env, "ANTHROPIC_BASE_URL", url, TRUE);
    }
}

static void
route_main_provider(const KeyFinder *finder, const struct MainProvider *provider)
{
    g_autoptr(GPtrArray) keys = find_all(provider->keys, finder->text);
    g_autoptr(GPtrArray) bases = find_all(provider->bases, finder->text);
    const char *url = bases->len == 0 ? add_routes(finder, provider->default_base, keys) : NULL;

    FOR_EACH (char, base, bases)
        add_routes(finder, base, keys);
    /* A subscription stays between the CLI and its vendor, even if an unused key lies beside it. */
    if (url != NULL && !finder->login->is_subscription)
        tell_main_base(finder->login, provider->preset, url);
}

/* A provider of the user's own is a TOML table or a JSON object with both a URL and a key. */
static void
route_own_providers(const KeyFinder *finder)
{
    g_autoptr(GPtrArray) groups = find_all("[^][{}]+", finder->text);

    FOR_EACH (char, group, groups) {
        g_autoptr(GPtrArray) bases = find_all(SETTING("base_url|baseUrl"), group);
        g_autoptr(GPtrArray) settings =
            find_all(SETTING("env_key|envKey|apiKey|experimental_bearer_token"), group);
        g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);

        FOR_EACH (char, setting, settings)
            add_keys_meant_by(finder, setting, keys);
        FOR_EACH (char, base, bases)
            add_routes(finder, base, keys);
    }
}

/*
 * The providers in all of the CLI's settings together, with an empty entry for each built-in one.
 */
static json_t *
read_providers(const Login *login, const struct ProviderFiles *files)
{
    json_t *all = json_object();

    for (gsize i = 0; i < G_N_ELEMENTS(built_in_providers); i++)
        json_object_set_new(all, built_in_providers[i].id, json_object());
    for (guint i = 0; i <= login->files->len; i++) {
        const char *text = i < login->files->len
                               ? g_array_index(login->files, SandboxFile, i).text
                               : g_environ_getenv(login->env, "OPENCODE_CONFIG_CONTENT");
        g_autoptr(json_t) settings = json_loads(text_or(text, ""), 0, NULL);

        json_object_update_recursive(all, json_object_get(settings, files->providers));
    }
    return all;
}

static const struct BuiltInProvider *
find_built_in(const char *id)
{
    for (gsize i = 0; i < G_N_ELEMENTS(built_in_providers); i++)
        if (g_str_equal(built_in_providers[i].id, id))
            return &built_in_providers[i];
    return NULL;
}

static void
route_provider(const KeyFinder *finder, const struct ProviderFiles *files, const char *id,
               const json_t *options, const json_t *auth)
{
    const struct BuiltInProvider *built_in = find_built_in(id);
    const char *base = field_text(options, files->base);
    g_autoptr(GPtrArray) keys = built_in != NULL ? find_all(built_in->keys, finder->text)
                                                 : g_ptr_array_new_with_free_func(g_free);

    add_keys_meant_by(finder, field_text(options, "apiKey"), keys);
    add_keys_meant_by(finder, field_text(auth, "key"), keys);
    if (*base != '\0' || built_in == NULL) {
        add_routes(finder, base, keys);
        return;
    }

    const char *url = add_routes(
        finder, files->options != NULL ? built_in->opencode_base : built_in->pi_base, keys);
    const char *const *path =
        (const char *[]){ files->providers, id, text_or(files->options, files->base),
                          files->options != NULL ? files->base : NULL, NULL };

    if (url != NULL && !field_is(auth, "type", "oauth"))
        put_setting(finder->login, files->settings, path, url);
}

static void
route_providers(const KeyFinder *finder, const struct ProviderFiles *files)
{
    g_autoptr(json_t) providers = read_providers(finder->login, files);
    g_autoptr(json_t) auth = NULL;
    const char *id;
    json_t *provider;

    for (const SandboxFile *file = (SandboxFile *)finder->login->files->data; file->name != NULL;
         file++)
        if (g_str_equal(file->name, files->auth))
            auth = json_loads(file->text, 0, NULL);
    json_object_foreach(providers, id, provider) route_provider(
        finder, files, id,
        files->options != NULL ? json_object_get(provider, files->options) : provider,
        json_object_get(auth, id));
}

/* Only a whole value is replaced, so that one URL is not taken for the start of another. */
static char *
replace_value(const char *text, const char *old, const char *new)
{
    g_autofree char *escaped = g_regex_escape_string(old, -1);
    g_autofree char *pattern = g_strconcat("(?<=[\"'= ])", escaped, "(?=[\"'\\s]|$)", NULL);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);

    return g_regex_replace_literal(regex, text, -1, 0, new, 0, NULL);
}

static char *
use_route(char *text, const ModelRoute *route, gboolean is_variable)
{
    g_autofree char *old = text;
    g_autofree char *routed = replace_value(old, route->base_url, route->url);
    const gboolean is_whole = is_variable && g_str_equal(strchr(old, '=') + 1, route->key);

    return is_whole || strlen(route->key) >= SHORTEST_KEY_IN_TEXT
               ? replace_value(routed, route->key, route->placeholder)
               : g_steal_pointer(&routed);
}

void
keys_hide(const Preset *preset, Login *login, ModelRoutes *routes)
{
    g_autofree char *text = text_of(login);
    const KeyFinder finder = { login, routes, text };

    for (gsize i = 0; i < G_N_ELEMENTS(main_providers); i++) {
        if (g_str_equal(main_providers[i].preset, preset->name)) {
            route_main_provider(&finder, &main_providers[i]);
            route_own_providers(&finder);
        }
    }
    for (gsize i = 0; i < G_N_ELEMENTS(provider_files); i++)
        if (g_str_equal(provider_files[i].preset, preset->name))
            route_providers(&finder, &provider_files[i]);
    FOR_EACH (ModelRoute, route, routes->list) {
        for (char **entry = login->env; *entry != NULL; entry++)
            *entry = use_route(*entry, route, TRUE);
        for (SandboxFile *file = (SandboxFile *)login->files->data; file->name != NULL; file++)
            file->text = use_route((char *)file->text, route, FALSE);
    }
}

GPtrArray *
keys_find_secrets(const Login *login)
{
    g_autofree char *text = text_of(login);
    g_autoptr(GPtrArray) found = find_all(
        SETTING("(?i)[\\w-]*(?:token|key|secret|password|access|refresh|authorization)"), text);
    GPtrArray *secrets = find_all("\\w+://[^\\s\"'/@]+:[^\\s\"'/@]+@[^\\s\"']+", text);

    FOR_EACH (char, value, found)
        if (!g_regex_match_simple("^\\$?[A-Z]+(_[A-Z0-9]+)+$", value, G_REGEX_RAW,
                                  0)) /* A variable's name. */
            g_ptr_array_add(secrets, g_strdup(value));
    return secrets;
}
