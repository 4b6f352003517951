/*
 * A token in a vendor's format counts anywhere, unless it is plainly a placeholder. Any other value
 * is a guess from where it stands. It must also look random, and it does not count in tests, which
 * are full of made-up passwords.
 */
#include "proof/scan/credentials.h"

#include "proof/read/pattern.h"

#include <string.h>

#define PLACEHOLDER "(?i)example|placeholder|redacted|change_?me|your[-_]|[-_]here$|x{6}|0{12}"
#define MADE_UP "(?i)dummy|fake|sample|test|passw|secret|12345|abcde|^[$%./]|://|\\.[a-z]{2,4}$"
#define ASSIGNED                                                                                   \
    "(?i)(?:secret|token|passw(?:or)?d|_pass|_pwd|credentials?|(?:api|access|secret|private|auth|" \
    "signing|encryption)[-_]?key)"                                                                 \
    "[\"']?\\]?(?: ?: ?&?\\w{1,10})?[ \\t]{0,20}(?::=|=>|[:=])[ \\t]{0,20}"
#define BASE64 "[A-Za-z0-9+/]"

typedef enum { IN_ANY_FILE, OUTSIDE_TESTS, OUTSIDE_TESTS_AND_CODE } SecretScope;

/* The secret is the first group. */
static const struct {
    const char *kind;
    const char *pattern;
    SecretScope scope;
} formats[] = {
    { "an AWS access key", "\\b((?:AKIA|ASIA)[A-Z0-9]{16})\\b" },
    { "a GitHub token", "\\b(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\\w{50,})" },
    { "a GitLab token", "\\b(gl(?:pat|rt|dt|ptt)-[\\w-]{20,})" },
    { "an Anthropic key", "\\b(sk-ant-[a-z]+\\d\\d-[\\w-]{20,})" },
    { "an OpenAI key", "\\b(sk-(?:(?:proj|svcacct|admin)-[\\w-]{40,}|[A-Za-z0-9]{40,}))" },
    { "a Slack token", "\\b(x(?:ox[abeprs]|app)-\\d+-[A-Za-z0-9-]{16,})" },
    { "a Slack webhook", "hooks\\.slack\\.com/services/(T\\w+/B\\w+/\\w{20,})" },
    { "a Google key", "\\b(AIza[\\w-]{35}|GOCSPX-[\\w-]{28})(?![\\w-])" },
    { "a live Stripe key", "\\b([sr]k_live_[A-Za-z0-9]{20,})" },
    { "an npm token", "\\b(npm_[A-Za-z0-9]{36})\\b" },
    { "a PyPI token", "\\b(pypi-AgE[\\w-]{50,})" },
    { "a Hugging Face token", "\\b(hf_[A-Za-z0-9]{34})\\b" },
    { "a SendGrid key", "\\b(SG\\.[\\w-]{22}\\.[\\w-]{43})" },
    { "an Azure storage key", "AccountKey=(" BASE64 "{86}==)" },
    /* Keys of one type can share their first line, so the secret takes in the second. */
    { "a private key", "-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?s:(?!-----).){0,200}?"
                       "(" BASE64 "{40,}+(?:\\W{1,40}" BASE64 "{16,}+)?)" },
    { "a password in a URL", "://[^\\s:/@]{0,64}:([^\\s:/@{}<>\"']{8,200})@(?!localhost|127\\.)",
      OUTSIDE_TESTS },
    { "a password or key", ASSIGNED "[\"'`]([^\\s\"'`{}<>]{12,500})[\"'`]", OUTSIDE_TESTS },
    { "a password or key", ASSIGNED "([^\\s\"'`{}<>()]{12,500})(?!\\S)", OUTSIDE_TESTS_AND_CODE },
};

/*
 * Names are made of words. Random text changes between digits, capitals and small letters far more
 * often.
 */
static gboolean
looks_random(const char *value)
{
    g_autoptr(GMatchInfo) run = pattern_search("[A-Z]?[a-z]+|[A-Z]+|\\d+", value);
    gsize runs = 0;

    for (; g_match_info_matches(run); g_match_info_next(run, NULL))
        runs++;
    return runs * 7 >= strlen(value) * 2 && pattern_is_in("\\d[A-Za-z]", value) &&
           !pattern_is_in(MADE_UP, value);
}

static void
found_secret_free(gpointer data)
{
    g_free(((FoundSecret *)data)->secret);
    g_free(data);
}

static void
find_format(gsize format, const char *text, GPtrArray *found)
{
    g_autoptr(GMatchInfo) match = pattern_search(formats[format].pattern, text);
    guint line = 1;

    for (int at = 0, start; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *secret = g_match_info_fetch(match, 1);

        if (pattern_is_in(PLACEHOLDER, secret) ||
            (formats[format].scope != IN_ANY_FILE && !looks_random(secret)))
            continue;
        for (g_match_info_fetch_pos(match, 0, &start, NULL); at < start; at++)
            line += text[at] == '\n';

        const FoundSecret one = { formats[format].kind, line, g_steal_pointer(&secret) };

        g_ptr_array_add(found, g_memdup2(&one, sizeof one));
    }
}

GPtrArray *
credentials_find(const FileDiff *file, const FileVersion *version)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(found_secret_free);
    const gboolean quotes_strings =
        file->language != LANGUAGE_NONE && !g_str_has_suffix(file->path, ".sh");
    const SecretScope widest = file->kind == PATH_TEST ? IN_ANY_FILE
                               : quotes_strings        ? OUTSIDE_TESTS
                                                       : OUTSIDE_TESTS_AND_CODE;

    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i].scope <= widest)
            find_format(i, version->text, found);
    return found;
}
