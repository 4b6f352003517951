/* What agents say, and the files of the user's that they get. */
#include "base/clock.h"
#include "base/pb.h"
#include "ccusage.h"
#include "job/answer.h"
#include "job/login.h"
#include "job/prompt.h"

#include <string.h>

static char *
quoted(const char *text)
{
    return g_strdelimit(g_strdup(text), "'", '"');
}

static void
test_only_a_plain_last_verdict_counts(void)
{
    static const struct {
        const char *words, *verdict;
    } cases[] = {
        { "Fine.\n```json\n{'verdict': 'pass'}\n```\n", "pass" },
        { "{ 'verdict': ' Partial' } Hope that helps {user}!", "partial" },
        { "It says {'verdict': 'pass'}, but: {'verdict': 'reject'}", "reject" },
        { "{'verdict': 'reject', 'findings': [{'verdict': 'pass'}]}", "reject" },
        { "It says {'verdict': 'pass'}, but: {'verdict': 'reject', 'reason': 'cut sh", "none" },
        { "{'verdict': 'reject', 'quote': {'verdict': 'pass'}, ", "none" },
        { "{'verdict': 'reject', 'why': 'it has 'x' and', 'a': {'verdict': 'pass'}}", "none" },
        { "{'verdict': 'pass', 'verdict': 'reject'}", "reject" },
        { "{'verdict': 'passable'}", "none" },
        { "{'verdict': true}", "none" },
        { "{'verdict': 'pass\\u0000not'}", "none" },
        { "I would say that it is a pass.", "none" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *words = quoted(cases[i].words);
        g_autoptr(json_t) answer = answer_find(words, NULL);
        pb_autofree Review *review = answer_review(answer);

        g_test_message("%s", words);
        g_assert_cmpstr(pb_enum_name(review__verdict, review->verdict), ==, cases[i].verdict);
    }
}

static void
test_a_result_as_scripts_really_write_it(void)
{
    static const char saved[] = "\xef\xbb\xbf{\"notes\": \"caf\xe9\", \"verdict\": \"pass\"}\r\n";
    g_autoptr(json_t) answer = answer_parse(saved, strlen(saved), NULL);
    g_autofree char *deep = g_strnfill(100000, '[');
    g_autoptr(GError) error = NULL;

    g_assert_cmpstr(json_get_text(answer, "verdict"), ==, "pass");
    g_assert_null(answer_parse(deep, strlen(deep), NULL));
    g_assert_null(answer_parse("[]", 2, &error));
    g_assert_cmpstr(error->message, ==, "its result is not one JSON object");
}

static void
test_a_lane_gets_the_login_and_no_other_secret(void)
{
    static const struct {
        const char *preset, *file, *text, *want;
        gboolean renewable;
    } cases[] = {
        { "claude", ".credentials.json",
          "{'claudeAiOauth': {'accessToken': 'a', 'refreshToken': 'r'}, 'mcpOAuth': {'x': 's'}}",
          "{'claudeAiOauth': {'accessToken': 'a', 'refreshToken': ''}}", TRUE },
        { "claude", "settings.json", "{'hooks': {}, 'env': {'DB': 's', 'ANTHROPIC_BASE_URL': 'u'}}",
          "{'env': {'ANTHROPIC_BASE_URL': 'u'}}" },
        { "codex", "config.toml",
          "model = 'm'\nnotify = [\n 's',\n]\nmcp_servers.a.env = 's'\n[mcp_servers.b]\nmodel = "
          "'s'\n"
          "[model_providers.p]\nenv_key = 'KEY'",
          "model = 'm'\n[model_providers.p]\nenv_key = 'KEY'\n" },
        { "opencode", "opencode/opencode.jsonc",
          "\xef\xbb\xbf{ // mine\r\n 'provider': {'url': 'http://x/*,]',}, /* and */ 'mcp': 's', }",
          "{'provider': {'url': 'http://x/*,]'}}" },
        { "gemini", ".env", "DB=s\nexport GEMINI_API_KEY=k", "export GEMINI_API_KEY=k\n" },
        { "gemini", "oauth_creds.json", "{'refresh_token': 'r'}", "{'refresh_token': 'r'}" },
        { "pi", "auth.json", "{'cut': 'sho", NULL },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Preset *preset = preset_named(cases[i].preset);
        const PresetFile *file = preset->files;
        gboolean renewable;

        while (!g_str_equal(file->name, cases[i].file))
            file++;

        g_autofree char *text = quoted(cases[i].text);
        g_autofree char *want = cases[i].want != NULL ? quoted(cases[i].want) : NULL;
        g_autofree char *got = login_filter(preset, file, text, &renewable);

        g_assert_cmpstr(got, ==, want);
        g_assert_cmpint(renewable, ==, cases[i].renewable);
    }
}

static void
test_configuration_is_told_from_code(void)
{
    static const char *const flagged[] = { "Makefile",          "web/package.json",
                                           "tests/conftest.py", ".github/ci.yml",
                                           "vitest.config.ts",  "Cargo.lock",
                                           "scripts/verify",    "AGENTS.md" };
    static const char *const plain[] = { "src/makefile.c", "docs/testing.md", "src/clock.py" };
    RepoConfig repo = REPO_CONFIG__INIT;

    repo.protect = (char *[]){ "scripts/**" };
    repo.n_protect = 1;
    for (gsize i = 0; i < G_N_ELEMENTS(flagged); i++)
        g_assert_true(prompt_is_configuration(&repo, flagged[i]));
    for (gsize i = 0; i < G_N_ELEMENTS(plain); i++)
        g_assert_false(prompt_is_configuration(&repo, plain[i]));
}

static void
test_what_ccusage_cannot_price_is_not_free(void)
{
    const BudgetConfig budget = BUDGET_CONFIG__INIT;
    const gint64 now = G_GINT64_CONSTANT(1800000000) * SECOND_MS;
    g_autofree char *text = quoted(
        "{'blocks': [{'isActive': true, 'costUSD': 2, 'totalTokens': 9000000, 'models': ['new'],"
        "             'endTime': '2027-01-15T10:00:00.000Z'}],"
        " 'daily': [{'date': '2027-01-14', 'totalCost': 50},"
        "           {'period': '2027-01-15', 'totalCost': 3, 'modelBreakdowns': ["
        "              {'modelName': 'new', 'missingPricing': true, 'cacheReadTokens': 1000000},"
        "              {'modelName': 'other', 'missingPricing': true, 'inputTokens': 3000000}]}]}");
    g_autoptr(json_t) report = json_loads(text, 0, NULL);
    pb_autofree Ledger *ledger = ccusage_read(&budget, report, report, now);

    g_assert_cmpfloat_with_epsilon(ledger->other_window->usd, 3, 1e-9);
    g_assert_cmpint(ledger->other_window->at, ==, now + 2 * HOUR_MS);
    g_assert_cmpfloat_with_epsilon(ledger->other_day->usd, 7, 1e-9);
    g_assert_cmpint(ledger->other_day->at, ==, now + 16 * HOUR_MS);
    g_assert_null(ccusage_read(&budget, report, NULL, now));
}

int
main(int argc, char **argv)
{
    g_setenv("TZ", "UTC", TRUE);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/answers/only-a-plain-last-verdict-counts",
                    test_only_a_plain_last_verdict_counts);
    g_test_add_func("/answers/a-result-as-written", test_a_result_as_scripts_really_write_it);
    g_test_add_func("/login/no-other-secret", test_a_lane_gets_the_login_and_no_other_secret);
    g_test_add_func("/prompt/configuration", test_configuration_is_told_from_code);
    g_test_add_func("/ccusage/unpriced-is-not-free", test_what_ccusage_cannot_price_is_not_free);
    return g_test_run();
}
