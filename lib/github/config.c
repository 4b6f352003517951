#include "base/error.h"
#include "base/text.h"
#include "github/github.h"
#include "task/task.h"

#include <gio/gio.h>
#include <string.h>

static gboolean
is_loopback(const char *host)
{
    g_autoptr(GInetAddress) address = g_inet_address_new_from_string(host);

    return address != NULL ? g_inet_address_get_is_loopback(address)
                           : g_str_equal(host, "localhost");
}

static gboolean
validate_api(const char *api, GError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(api, G_URI_FLAGS_NONE, NULL);

    if (uri == NULL || text_is_empty(g_uri_get_host(uri)) || g_uri_get_userinfo(uri) != NULL ||
        g_uri_get_query(uri) != NULL || g_uri_get_fragment(uri) != NULL)
        return fail(error, ERROR_INVALID,
                    "github.api must be a plain URL, such as https://HOST/api/v3");
    if (g_str_equal(g_uri_get_scheme(uri), "https"))
        return TRUE;
    return (g_str_equal(g_uri_get_scheme(uri), "http") && is_loopback(g_uri_get_host(uri))) ||
           fail(
               error, ERROR_INVALID,
               "github.api must use https: plain http is for loopback only, as it shows the token");
}

gboolean
github_validate(const Config *config, GError **error)
{
    const GithubConfig *github = config->github;

    if (github == NULL)
        return TRUE;
    if (!g_regex_match_simple("^[\\w-]+/(?!\\.\\.?\\z)[\\w.-]+\\z", text_or(github->repo, ""),
                              G_REGEX_RAW, 0))
        return fail(error, ERROR_INVALID, "github.repo must be OWNER/NAME");
    if (text_is_empty(github->label) || strchr(github->label, ',') != NULL)
        return fail(error, ERROR_INVALID, "github.label must be one label, without a comma");
    if (github->poll_ms <= 0)
        return fail(error, ERROR_INVALID, "github.poll must be more than zero");
    if (config->sandbox != NULL &&
        text_among(GITHUB_TOKEN_VARIABLE, config->sandbox->env, config->sandbox->n_env))
        return fail(error, ERROR_INVALID,
                    "sandbox.env must not hold " GITHUB_TOKEN_VARIABLE
                    ": with it an agent could push, and close its own issue");
    return validate_api(github->api, error) &&
           (github_project(config) != NULL ||
            fail(error, ERROR_INVALID, "github.project must name the one of `repos` that is %s",
                 github->repo));
}

const RepoConfig *
github_project(const Config *config)
{
    if (config->github == NULL)
        return NULL;
    if (config->github->project != NULL)
        return config_repo(config, config->github->project);
    return config->n_repos == 1 ? config->repos[0] : NULL;
}
