/*
 * All that Nightshift asks of a forge. Calls block: in a service, make them from a job.
 *
 * ERROR_UNAVAILABLE is an outage or a rate limit: ask again later. While a limit lasts, every
 * process of the stack fails at once without sending anything. ERROR_INVALID is a refusal that a
 * person must look at, such as a bad token. No error or result holds the token.
 */
#pragma once

#include "base/pb.h"
#include "config/config.pb-c.h"
#include "github.pb-c.h"

#define GITHUB_TOKEN_VARIABLE "GITHUB_TOKEN"

/* The alert that is open while issues and tasks cannot be kept in step. */
#define GITHUB_ALERT_RULE "github"
#define GITHUB_ALERT_SUBJECT "forge"

/* The branches that `nightshift wave` makes start with this. */
#define GITHUB_WAVE_PREFIX "nightshift/wave-"

/* Before a target's name: the branch on which CI meets its candidates. */
#define GITHUB_STAGING_PREFIX "nightshift/staging/"

/* Pure. Refuses `github` settings that make no sense, naming the key. The section may be absent. */
gboolean github_validate(const Config *config, GError **error);

/* Pure. Lends the repository that `github` is about, or NULL without that section. */
const RepoConfig *github_project(const Config *config);

typedef struct Github Github;

/* Sends nothing, and fails only for want of a token. `config` must outlive it. */
Github *github_new(const GithubConfig *config, GError **error);
void github_free(Github *github);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Github, github_free)

/* How long the rate limit in force still lasts, or 0. */
gint64 github_limited_ms(const Github *github);

/* Forgets old replies: each commit that CI is asked about leaves some. */
void github_prune_cache(const Github *github);

/* One look at the `required` checks of the commit with this full id. */
CiVerdict *github_ci(Github *github, const char *commit, GError **error);

/* Every open Issue with the label, oldest first. */
GPtrArray *github_labelled_issues(Github *github, GError **error);

/* One that was deleted or moved to another repository is neither open nor labelled. */
Issue *github_issue(Github *github, guint64 number, GError **error);

/* Its title, text, writers' comments and doubt, in a Brief that has no id or repository yet. */
Brief *github_brief(Github *github, const Issue *issue, GError **error);

/* Comments, unless a comment with this `key` is there already. */
gboolean github_comment(Github *github, guint64 number, const char *key, const char *markdown,
                        GError **error);

gboolean github_close(Github *github, guint64 number, GError **error);

typedef struct {
    const char *head, *base; /* branches */
    const char *title, *body;
} PullRequest;

/* Opens it, or updates the body of the one that is open for `head`. Returns its address. */
char *github_pull_request(Github *github, const PullRequest *pull, GError **error);
