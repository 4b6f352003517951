/*
 * Whose words reach an agent. Those of people with write access do. An outsider's issue does if a
 * writer labelled it and it has not changed since; otherwise its brief carries a doubt.
 */
#include "base/error.h"
#include "base/text.h"
#include "github/issues.h"

#include <string.h>

#define LONGEST_BRIEF (512 * 1024)

#define EDITED "someone without write access edited this issue after it was labelled"
#define MAYBE_EDITED "someone without write access may have edited this issue after it was labelled"

#define EDIT_QUERY                                                                                 \
    "query($owner: String!, $name: String!, $number: Int!) { repository(owner: $owner, "           \
    "name: $name) { issue(number: $number) { lastEditedAt editor { login } } } }"

/* A request that fails makes every later answer the distrustful one, and is reported once. */
typedef struct {
    Github *github;
    const Issue *issue;
    GError *error;
} Reading;

/* Lends "admin", "write", "read" and so on, or "" if the server does not know. */
static const char *
permission_of(Reading *reading, const char *login)
{
    Github *github = reading->github;

    if (!g_hash_table_contains(github->permissions, login)) {
        g_autofree char *name = g_uri_escape_string(login, NULL, FALSE);
        g_autofree char *path = g_strdup_printf("collaborators/%s/permission", name);
        g_autoptr(json_t) access = api_get(github, path, &reading->error);

        if (access == NULL && !api_not_found(github))
            return "none";
        g_clear_error(&reading->error);
        g_hash_table_insert(github->permissions, g_strdup(login),
                            g_strdup(json_get_text(access, "permission")));
    }
    return g_hash_table_lookup(github->permissions, login);
}

/*
 * A member or a collaborator may only be able to read, so that counts only if nothing else tells.
 */
static gboolean
can_write(Reading *reading, const char *login, const char *association)
{
    static const char *const writing[] = { "admin", "maintain", "write", NULL };
    static const char *const insiders[] = { "MEMBER", "COLLABORATOR", NULL };

    if (g_str_equal(association, "OWNER"))
        return TRUE;
    if (*login == '\0' || reading->error != NULL)
        return FALSE;

    const char *permission = permission_of(reading, login);

    return *permission != '\0' ? g_strv_contains(writing, permission)
                               : g_strv_contains(insiders, association);
}

static gboolean
is_by_writer(Reading *reading, const json_t *item, const char *user)
{
    return can_write(reading, api_login(item, user), json_get_text(item, "author_association"));
}

/* Only GraphQL tells of edits. Where it is not to be had, any later change may have been one. */
static const char *
doubt_text(Reading *reading, gint64 labelled_at)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(json_t) repository =
        api_query(reading->github, EDIT_QUERY, reading->issue->number, &failure);
    const json_t *edit = json_object_get(repository, "issue");

    if (error_is(failure, ERROR_UNAVAILABLE) && reading->error == NULL)
        reading->error = g_steal_pointer(&failure);
    if (!json_is_object(edit))
        return reading->issue->updated_at > labelled_at ? MAYBE_EDITED : NULL;
    if (api_time(edit, "lastEditedAt") < labelled_at || is_by_writer(reading, edit, "editor"))
        return NULL;
    return EDITED;
}

static const char *
doubt_outsiders_issue(Reading *reading)
{
    g_autoptr(json_t) events =
        issues_list(reading->github, reading->issue->number, "events", &reading->error);
    const json_t *labelling = NULL, *renaming = NULL;
    json_t *event;
    gsize i;

    if (api_not_found(reading->github)) {
        g_clear_error(&reading->error);
        return "someone without write access wrote this issue, and GitHub does not say who "
               "labelled it or whether it was edited since";
    }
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
    if (!is_by_writer(reading, labelling, "actor"))
        return "nobody with write access wrote or labelled this issue";
    if (renaming != NULL && !is_by_writer(reading, renaming, "actor"))
        return EDITED;
    return doubt_text(reading, api_time(labelling, "created_at"));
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

        if (strstr(body, ISSUES_MARKER) == NULL && is_by_writer(reading, comment, "user"))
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
    if (!can_write(&reading, issue->author, issue->association) && reading.error == NULL)
        doubt = doubt_outsiders_issue(&reading);
    if (reading.error == NULL)
        return make_brief(issue, text, doubt);
    g_propagate_error(error, reading.error);
    return NULL;
}
