/* Each way in which a CLI can be given a key, and where that key may then go. */
#include "base/list.h"
#include "base/text.h"
#include "job/keys.h"

#include <string.h>

#define KEY "sk-dummy-0123456789abcdef"
#define ROUTE "http://127.0.0.1:61080/model-0"

static const struct {
    const char *preset, *env, *file, *text;
    const char *upstream; /* NULL if the key has to enter the sandbox */
    const char *told;     /* how the CLI learns of the route */
} cases[] = {
    { "claude", "ANTHROPIC_API_KEY=" KEY, NULL, NULL, "https://api.anthropic.com",
      "ANTHROPIC_BASE_URL=" ROUTE },
    { "claude", "", ".claude.json", "{\"primaryApiKey\": \"" KEY "\"}", "https://api.anthropic.com",
      "ANTHROPIC_BASE_URL=" ROUTE },
    { "claude", "", ".claude/settings.json",
      "{\"env\": {\"ANTHROPIC_AUTH_TOKEN\": \"" KEY
      "\", \"ANTHROPIC_BASE_URL\": \"https://a.example/x\"}}",
      "https://a.example/x", "\"" ROUTE "/x\"" },
    { "claude", "CLAUDE_CODE_OAUTH_TOKEN=" KEY },
    { "codex", "CODEX_API_KEY=" KEY, NULL, NULL, "https://api.openai.com/v1",
      "openai_base_url=\"" ROUTE "/v1\"" },
    { "codex", "MY_KEY=" KEY, ".codex/config.toml",
      "[model_providers.a]\r\nenv_key = \"MY_KEY\"\r\nbase_url = "
      "'https://a.example/v1'\r\n[model_providers.b]\r\nbase_url = \"https://b.example\"\r\n",
      "https://a.example/v1", "'" ROUTE "/v1'" },
    { "gemini", "", ".gemini/.env", "GEMINI_API_KEY=\"" KEY "\"\n",
      "https://generativelanguage.googleapis.com", "gemini-api-key" },
    { "qwen", "", ".qwen/settings.json",
      "{\"modelProviders\": {\"openai\": [{\"envKey\": \"A_KEY\", \"baseUrl\": "
      "\"https://a.example\"}]}, \"env\": {\"A_KEY\": \"" KEY "\"}}",
      "https://a.example", "\"" ROUTE "\"" },
    { "qwen", "OPENAI_API_KEY=" KEY },
    { "opencode", "ANTHROPIC_API_KEY=" KEY, NULL, NULL, "https://api.anthropic.com/v1",
      "{\"anthropic\": {\"options\": {\"baseURL\": \"" ROUTE "/v1\"" },
    { "opencode", "A_KEY=" KEY, ".config/opencode/opencode.jsonc",
      "{\"provider\": {\"a\": {\"options\": {\"apiKey\": \"{env:A_KEY}\", \"baseURL\": "
      "\"https://a.example\"}}}}",
      "https://a.example", "\"" ROUTE "\"" },
    { "opencode", "", ".local/share/opencode/auth.json",
      "{\"other\": {\"type\": \"api\", \"key\": \"" KEY "\"}}" },
    { "pi", "", ".pi/agent/auth.json", "{\"groq\": {\"type\": \"api_key\", \"key\": \"" KEY "\"}}",
      "https://api.groq.com/openai/v1", "{\"groq\": {\"baseUrl\": \"" ROUTE "/openai/v1\"" },
};

static char *
all_of(const Login *login)
{
    g_autofree char *env = g_strjoinv("\n", login->env);
    GString *text = g_string_new(env);

    FOR_EACH (char, word, login->arguments)
        g_string_append(text, word);
    for (const SandboxFile *file = (SandboxFile *)login->files->data; file->name != NULL; file++)
        g_string_append(text, file->text);
    return g_string_free(text, FALSE);
}

static void
test_a_key_is_routed_or_else_known_as_a_secret(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(ModelRoutes) routes = routes_new(FALSE, NULL);
        g_autoptr(Login) login = login_new();

        g_strfreev(login->env);
        login->env = g_strsplit(cases[i].env, " ", -1);
        if (cases[i].file != NULL)
            text_set((char **)&login_file(login, cases[i].file)->text, cases[i].text);

        g_autoptr(GPtrArray) secrets = keys_find_secrets(login);

        keys_hide(preset_named(cases[i].preset), login, routes);

        g_autofree char *inside = all_of(login);

        g_test_message("%s", inside);
        g_assert_cmpuint(secrets->len, ==, 1);
        g_assert_cmpstr(secrets->pdata[0], ==, KEY);
        g_assert_cmpint(strstr(inside, KEY) == NULL, ==, cases[i].upstream != NULL);
        g_assert_cmpint(routes->list->len > 0, ==, cases[i].upstream != NULL);
        FOR_EACH (ModelRoute, route, routes->list) {
            g_assert_cmpstr(route->base_url, ==, cases[i].upstream);
            g_assert_cmpstr(route->key, ==, KEY);
            g_assert_nonnull(strstr(inside, route->placeholder));
            g_assert_nonnull(strstr(inside, cases[i].told));
        }
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/keys/a-key-is-routed-or-else-known-as-a-secret",
                    test_a_key_is_routed_or_else_known_as_a_secret);
    return g_test_run();
}
