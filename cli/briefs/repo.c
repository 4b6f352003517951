/* Which repository a brief means. */
#include "briefs/read.h"

#include "base/error.h"
#include "base/text.h"
#include "git/command.h"
#include "task/task.h"
#include "userfile.h"

#include <string.h>

typedef gboolean (*RepoMatcher)(const RepoConfig *repo, const char *wanted);

/* What all the ways to write one URL have in common: "host/owner/name". */
static char *
normalize_url(const char *url)
{
    g_autoptr(GRegex) noise =
        g_regex_new("^([a-z+]+://)?([^/@]*@)?|:[0-9]+(?=/)|(\\.git)?/*$", 0, 0, NULL);
    g_autofree char *valid = g_utf8_make_valid(url, -1);
    g_autofree char *lower = g_ascii_strdown(valid, -1);

    return g_strdelimit(g_regex_replace_literal(noise, lower, -1, 0, "", 0, NULL), ":", '/');
}

static gboolean
is_same_url(const char *url, const char *wanted)
{
    g_autofree char *known = normalize_url(url);
    g_autofree char *normalized = normalize_url(wanted);
    const char *without_host = strchr(known, '/');

    return g_str_equal(known, normalized) || (without_host != NULL && without_host > known &&
                                              g_str_equal(without_host + 1, normalized));
}

static gboolean
has_url(const RepoConfig *repo, const char *wanted)
{
    if (repo->url != NULL && is_same_url(repo->url, wanted))
        return TRUE;
    if (repo->path == NULL)
        return FALSE;

    g_autofree char *listing =
        gitcmd_read(repo->path, ARGV("config", "--get-regexp", "^remote\\..*url$"), NULL);
    g_auto(GStrv) remotes = g_strsplit(text_or(listing, ""), "\n", -1);

    for (char **remote = remotes; *remote != NULL; remote++)
        if (strchr(*remote, ' ') != NULL && is_same_url(strchr(*remote, ' ') + 1, wanted))
            return TRUE;
    return FALSE;
}

static gboolean
has_path(const RepoConfig *repo, const char *wanted)
{
    g_autofree char *from_url = g_filename_from_uri(wanted, NULL, NULL);
    g_autofree char *real = userfile_real(text_or(from_url, wanted), NULL);

    if (real != NULL && g_str_has_suffix(real, "/.git"))
        *strrchr(real, '/') = '\0';
    return real != NULL && g_strcmp0(real, repo->path) == 0;
}

/* Returns how many match, and lends the last of them. */
static guint
find_matching(const Config *config, RepoMatcher matches, const char *wanted,
              const RepoConfig **out_repo)
{
    guint count = 0;

    for (gsize i = 0; i < config->n_repos; i++) {
        if (matches(config->repos[i], wanted)) {
            *out_repo = config->repos[i];
            count++;
        }
    }
    return count;
}

static char *
list_known(const Config *config)
{
    GString *known = g_string_new(NULL);

    for (gsize i = 0; i < config->n_repos; i++)
        g_string_append_printf(known, "%s%s (%s)", i > 0 ? ", " : "", config->repos[i]->name,
                               text_or(config->repos[i]->path, config->repos[i]->url));
    return g_string_free(known, FALSE);
}

static const RepoConfig *
find_current(const Config *config, GError **error)
{
    if (config->n_repos == 1)
        return config->repos[0];

    g_autofree char *top = gitcmd_read(NULL, ARGV("rev-parse", "--show-toplevel"), NULL);
    g_autofree char *known = list_known(config);
    const RepoConfig *repo = NULL;

    if (top != NULL && find_matching(config, has_path, top, &repo) == 1)
        return repo;
    fail(error, ERROR_INVALID, "say which repository, with `repo:` in front matter: %s", known);
    return NULL;
}

const RepoConfig *
briefs_find_repo(const Config *config, const char *named, GError **error)
{
    if (text_is_empty(named))
        return find_current(config, error);

    const RepoConfig *repo = config_repo(config, named);
    guint count = repo != NULL ? 1 : find_matching(config, has_path, named, &repo);

    if (count == 0)
        count = find_matching(config, has_url, named, &repo);
    if (count == 1)
        return repo;

    g_autofree char *known = list_known(config);

    fail(error, ERROR_INVALID, "'%s' is %s of the known repositories: %s", named,
         count > 1 ? "more than one" : "none", known);
    return NULL;
}
