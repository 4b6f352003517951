#include "github/issues.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"

#include <string.h>

#define ISSUE_PATH "issues/%" G_GUINT64_FORMAT

json_t *
issues_list(Github *github, guint64 number, const char *part, GError **error)
{
    g_autofree char *path = g_strdup_printf(ISSUE_PATH "/%s", number, part);

    return api_list(github, path, NULL, error);
}

gboolean
issues_is_our_label(const Github *github, const json_t *label)
{
    g_autofree char *ours = g_utf8_casefold(github->config->label, -1);
    g_autofree char *name = g_utf8_casefold(
        json_is_string(label) ? json_string_value(label) : json_get_text(label, "name"), -1);

    return g_str_equal(name, ours);
}

static Issue *
read_issue(const Github *github, const json_t *item)
{
    Issue *issue = pb_new(issue);
    json_t *label;
    gsize i;

    issue->number = (guint64)json_get_integer(item, "number");
    pb_set(&issue->title, json_get_text(item, "title"));
    pb_set(&issue->body, json_get_text(item, "body"));
    pb_set(&issue->url, json_get_text(item, "html_url"));
    pb_set(&issue->author, api_login(item, "user"));
    pb_set(&issue->association, json_get_text(item, "author_association"));
    issue->updated_at = api_time(item, "updated_at");
    issue->open = g_str_equal(json_get_text(item, "state"), "open");
    json_array_foreach(json_object_get(item, "labels"), i, label) issue->labelled |=
        issues_is_our_label(github, label);
    return issue;
}

static int
by_number(gconstpointer a, gconstpointer b)
{
    guint64 first = (*(Issue *const *)a)->number, second = (*(Issue *const *)b)->number;

    return COMPARE(first, second);
}

/* Pull requests are listed as issues, and pages that shift under us can repeat an item. */
GPtrArray *
github_labelled_issues(Github *github, GError **error)
{
    g_autofree char *label = g_uri_escape_string(github->config->label, NULL, FALSE);
    g_autofree char *path = g_strconcat("issues?state=open&labels=", label, NULL);
    g_autoptr(json_t) items = api_list(github, path, NULL, error);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    json_t *item;
    gsize i;

    if (items == NULL)
        return NULL;

    GPtrArray *issues = g_ptr_array_new_with_free_func(pb_free);

    json_array_foreach(items, i, item)
    {
        pb_autofree Issue *issue = read_issue(github, item);

        if (issue->open && issue->labelled &&
            !json_is_object(json_object_get(item, "pull_request")) &&
            !g_hash_table_contains(seen, &issue->number)) {
            g_hash_table_add(seen, &issue->number);
            g_ptr_array_add(issues, g_steal_pointer(&issue));
        }
    }
    g_ptr_array_sort(issues, by_number);
    return issues;
}

Issue *
github_issue(Github *github, guint64 number, GError **error)
{
    g_autofree char *path = g_strdup_printf(ISSUE_PATH, number);
    g_autoptr(GError) failure = NULL;
    g_autoptr(json_t) item = api_get(github, path, &failure);

    if (item == NULL && !api_not_found(github)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }

    Issue *issue = read_issue(github, item);

    if (issue->number != number) /* A redirect led to where it was transferred. */
        issue->open = issue->labelled = FALSE;
    issue->number = number;
    return issue;
}

/* Cut to what GitHub takes. */
static json_t *
body_of(const char *markdown, const char *ending)
{
    g_autofree char *start = g_strndup(markdown, API_LONGEST_BODY);
    g_autofree char *whole = g_strconcat(start, ending, NULL);

    return json_text(whole);
}

gboolean
github_comment(Github *github, guint64 number, const char *key, const char *markdown,
               GError **error)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, key, -1);
    g_autofree char *marker = g_strconcat("\n\n" ISSUES_MARKER, digest, " -->", NULL);
    g_autofree char *path = g_strdup_printf(ISSUE_PATH "/comments", number);
    g_autoptr(json_t) comments = issues_list(github, number, "comments", error);
    json_t *comment;
    gsize i;

    if (comments == NULL)
        return FALSE;
    json_array_foreach(comments, i, comment) if (strstr(json_get_text(comment, "body"),
                                                        marker + 2) != NULL) return TRUE;

    g_autoptr(json_t) made = api_write(github, "POST", path,
                                       json_pack("{so}", "body", body_of(markdown, marker)), error);

    return made != NULL;
}

gboolean
github_close(Github *github, guint64 number, GError **error)
{
    g_autofree char *path = g_strdup_printf(ISSUE_PATH, number);
    g_autoptr(json_t) closed =
        api_write(github, "PATCH", path,
                  json_pack("{ss ss}", "state", "closed", "state_reason", "completed"), error);

    return closed != NULL;
}

static json_t *
list_pulls(Github *github, const char *branch, GError **error)
{
    const char *repo = github->config->repo;
    g_autofree char *head = g_uri_escape_string(branch, NULL, FALSE);
    g_autofree char *path =
        g_strdup_printf("pulls?state=open&head=%.*s:%s", (int)strcspn(repo, "/"), repo, head);

    return api_list(github, path, NULL, error);
}

char *
github_pull_request(Github *github, const PullRequest *pull, GError **error)
{
    g_autoptr(json_t) open = list_pulls(github, pull->head, error);

    if (open == NULL)
        return NULL;

    json_int_t number = json_get_integer(json_array_get(open, 0), "number");
    g_autofree char *path = g_strdup_printf("pulls/%" JSON_INTEGER_FORMAT, number);
    json_t *fields = json_pack("{so}", "body", body_of(pull->body, ""));

    if (number == 0)
        json_object_update_new(fields, json_pack("{ss ss ss}", "title", pull->title, "head",
                                                 pull->head, "base", pull->base));

    g_autoptr(json_t) made = number == 0 ? api_write(github, "POST", "pulls", fields, error)
                                         : api_write(github, "PATCH", path, fields, error);

    return made != NULL ? text_one_line(json_get_text(made, "html_url"), 500) : NULL;
}
