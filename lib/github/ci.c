#include "base/error.h"
#include "base/text.h"
#include "github/api.h"
#include "github/verdict.h"

#include <string.h>

static gboolean
is_from_actions(const json_t *check_run)
{
    return g_str_equal(json_get_text(json_object_get(check_run, "app"), "slug"), "github-actions");
}

/* Actions may be turned off, or closed to the token; its check runs then all count. */
static json_t *
list_workflow_runs(Github *github, const char *commit, const json_t *check_runs, GError **error)
{
    gboolean uses_actions = FALSE;

    for (gsize i = 0; i < json_array_size(check_runs); i++)
        uses_actions |= is_from_actions(json_array_get(check_runs, i));
    if (!uses_actions)
        return json_array();

    g_autofree char *path = g_strconcat("actions/runs?head_sha=", commit, NULL);
    g_autoptr(GError) failure = NULL;
    json_t *runs = api_list(github, path, "workflow_runs", &failure);

    if (error_is(failure, ERROR_INVALID))
        return json_array();
    if (runs == NULL)
        g_propagate_error(error, g_steal_pointer(&failure));
    return runs;
}

/* The combined status names its commit only once, outside the list. */
static json_t *
list_statuses(Github *github, const char *commit, GError **error)
{
    g_autofree char *path = g_strdup_printf("commits/%s/status?per_page=100", commit);
    g_autoptr(json_t) combined = api_get(github, path, error);
    json_t *statuses = json_object_get(combined, "statuses");

    if (combined == NULL)
        return NULL;
    if (!g_str_equal(json_get_text(combined, "sha"), commit) || !json_is_array(statuses))
        return json_array();
    if (json_get_integer(combined, "total_count") <= (json_int_t)json_array_size(statuses))
        return json_incref(statuses);
    *strchr(path, '?') = '\0';
    return api_list(github, path, "statuses", error);
}

/* If the log cannot be fetched, the check's own summary is used instead. */
static char *
describe_failure(Github *github, const json_t *failure)
{
    const json_t *output = json_object_get(failure, "output");
    g_autofree char *path = g_strdup_printf("actions/jobs/%" JSON_INTEGER_FORMAT "/logs",
                                            json_get_integer(failure, "id"));
    g_autofree char *log = is_from_actions(failure) ? api_get_text(github, path, NULL) : NULL;
    g_autofree char *said =
        g_strjoin("\n", json_get_text(output, "title"), json_get_text(output, "summary"),
                  json_get_text(output, "text"), json_get_text(failure, "description"), NULL);
    g_autofree char *excerpt = verdict_excerpt(text_or(log, g_strstrip(said)));
    g_autofree char *address = text_one_line(
        text_or(json_get_text(failure, "html_url"), json_get_text(failure, "target_url")), 500);

    return g_strconcat(excerpt, "\n", address, NULL);
}

CiVerdict *
github_ci(Github *github, const char *commit, GError **error)
{
    g_autofree char *path = g_strdup_printf("commits/%s/check-runs", commit);
    g_autoptr(json_t) runs = api_list(github, path, "check_runs", error);
    g_autoptr(json_t) statuses = runs != NULL ? list_statuses(github, commit, error) : NULL;
    g_autoptr(json_t) workflows =
        statuses != NULL ? list_workflow_runs(github, commit, runs, error) : NULL;
    const json_t *failure = NULL;

    if (workflows == NULL)
        return NULL;

    CiVerdict *verdict =
        verdict_on(github->config, &(CiFacts){ commit, runs, statuses, workflows }, &failure);

    if (failure != NULL)
        verdict->excerpt = describe_failure(github, failure);
    return verdict;
}
