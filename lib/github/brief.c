/*
 * Whose words reach an agent. Those of people with write access do. An outsider's issue does if a
 * writer labelled it and it has not changed since; otherwise its brief carries a doubt.
 */
#include "base/error.h"
#include "base/text.h"
#include "github/issues.h"

#include <string.h>

#define LONGEST_BRIEF (512 * 1024)

#define EDIT_QUERY                                                                                 \
    "query($owner: String!, $name: String!, $number: Int!) { repository(owner: $owner, "           \
    "name: $name) { issue(number: $number) { lastEditedAt editor { login } } } }"

/* A request that fails makes every later answer the distrustful one, and is reported once. */
typedef struct {
    Github *github;
    const Issue *issue;
    GError *error;
} Reading;

/* Being a member or a collaborator says nothing about write access, so it is asked. */
static gboolean
can_write(Reading *reading, const char *login)
{
    Github *github = reading->github;
    gpointer known;

    if (*login == '\0' || reading->error != NULL)
        return FALSE;
    if (g_hash_table_lookup_extended(github->writers, login, NULL, &known))
        return GPOINTER_TO_INT(known);

    g_autofree char *name = g_uri_escape_string(login, NULL, FALSE);
    g_autofree char *path = g_strdup_printf("collaborators/%s/permission", name);
    g_autoptr(json_t) access = api_get(github, path, &reading->error);
    const char *permission = json_get_text(access, "permission");
    gboolean writes = g_str_equal(permission, "admin") || g_str_equal(permission, "write");

    if (api_not_found(github))
        g_clear_error(&reading->error);
    if (reading->error == NULL)
        g_hash_table_insert(github->writers, g_strdup(login), GINT_TO_POINTER(writes));
    return writes;
}

/* Only GraphQL tells of edits. Where it is not to be had, any later change may have been one. */
static gboolean
outsider_edited_text(Reading *reading, gint64 labelled_at)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(json_t) repository =
        api_query(reading->github, EDIT_QUERY, reading->issue->number, &failure);
    const json_t *edit = json_object_get(repository, "issue");

    if (error_is(failure, ERROR_UNAVAILABLE) && reading->error == NULL)
        reading->error = g_steal_pointer(&failure);
    if (!json_is_object(edit))
        return reading->issue->updated_at > labelled_at;
    return api_time(edit, "lastEditedAt") >= labelled_at &&
           !can_write(reading, api_login(edit, "editor"));
}

static const char *
doubt_outsiders_issue(Reading *reading)
{
    g_autoptr(json_t) events =
        issues_list(reading->github, reading->issue->number, "events", &reading->error);
    const json_t *labelling = NULL, *renaming = NULL;
    json_t *event;
    gsize i;

    json_array_foreach(events, i, event)
    {
        const char *kind = json_get_text(event, "event");

        if (g_str_equal(kind, "renamed")) {
            renaming = event;
        } else if (g_str_equal(kind, "labeled") &&
                   issues_is_our_label(reading->github, json_object_get(event, "label"))) {
            labelling = event;
            renaming = NULL;
        }
    }
    if (!can_write(reading, api_login(labelling, "actor")))
        return "nobody with write access wrote or labelled this issue";
    if ((renaming != NULL && !can_write(reading, api_login(renaming, "actor"))) ||
        outsider_edited_text(reading, api_time(labelling, "created_at")))
        return "someone without write access edited this issue after it was labelled";
    return NULL;
}

static void
append_comments(Reading *reading, GString *text)
{
    g_autoptr(json_t) comments =
        issues_list(reading->github, reading->issue->number, "comments", &reading->error);
    json_t *comment;
    gsize i;

    json_array_foreach(comments, i, comment)
    {
        const char *author = api_login(comment, "user"), *body = json_get_text(comment, "body");

        if (strstr(body, ISSUES_MARKER) == NULL &&
            (issues_is_by_owner(comment) || can_write(reading, author)))
            g_string_append_printf(text, "\n## Comment by %s\n\n%s\n", author, body);
    }
}

static Brief *
make_brief(const Issue *issue, GString *text, const char *doubt)
{
    Brief *brief = pb_new(brief);

    if (text->len > LONGEST_BRIEF && doubt == NULL)
        doubt = "this issue and its comments are over 512 KiB, and only their start was taken";
    g_string_truncate(text, LONGEST_BRIEF);
    brief->title = text_one_line(issue->title, 200);
    brief->text = text_printable(text->str);
    brief->source = text_one_line(issue->url, 500);
    brief->issue = issue->number;
    pb_set(&brief->doubt, doubt);
    return brief;
}

Brief *
github_brief(Github *github, const Issue *issue, GError **error)
{
    Reading reading = { github, issue };
    g_autoptr(GString) text = g_string_new(NULL);
    const char *doubt = NULL;

    g_string_printf(text, "# %s\n\n%s\n", issue->title, issue->body);
    append_comments(&reading, text);
    if (!issue->by_owner && !can_write(&reading, issue->author) && reading.error == NULL)
        doubt = doubt_outsiders_issue(&reading);
    if (reading.error == NULL)
        return make_brief(issue, text, doubt);
    g_propagate_error(error, reading.error);
    return NULL;
}
