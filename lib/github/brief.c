/*
 * Decides whose text may reach an agent. Text by people with write access may. An outsider's issue
 * may if a writer labelled it and it has not been edited since; otherwise its brief is marked with
 * a doubt.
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
} IssueReader;

/* Lends "admin", "write", "read" and so on, or "" if the server does not know. */
static const char *
permission_of(IssueReader *reader, const char *login)
{
    Github *github = reader->github;

    if (!g_hash_table_contains(github->permissions, login)) {
        g_autofree char *name = g_uri_escape_string(login, NULL, FALSE);
        g_autofree char *path = g_strdup_printf("collaborators/%s/permission", name);
        g_autoptr(json_t) access = api_get(github, path, &reader->error);

        if (access == NULL && !api_not_found(github))
            return "none";
        g_clear_error(&reader->error);
        g_hash_table_insert(github->permissions, g_strdup(login),
                            g_strdup(json_get_text(access, "permission")));
    }
    return g_hash_table_lookup(github->permissions, login);
}

/*
 * Members and collaborators may have read access only, so that association is used only when the
 * permission is unknown.
 */
static gboolean
can_write(IssueReader *reader, const char *login, const char *association)
{
    static const char *const writing[] = { "admin", "maintain", "write", NULL };
    static const char *const insiders[] = { "MEMBER", "COLLABORATOR", NULL };

    if (g_str_equal(association, "OWNER"))
        return TRUE;
    if (*login == '\0' || reader->error != NULL)
        return FALSE;

    const char *permission = permission_of(reader, login);

    return *permission != '\0' ? g_strv_contains(writing, permission)
                               : g_strv_contains(insiders, association);
}

static gboolean
is_by_writer(IssueReader *reader, const json_t *item, const char *user)
{
    return can_write(reader, api_login(item, user), json_get_text(item, "author_association"));
}

/* Only GraphQL reports edits. Without it, any update after the labelling counts as an edit. */
static const char *
doubt_text(IssueReader *reader, gint64 labelled_at)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(json_t) repository =
        api_query(reader->github, EDIT_QUERY, reader->issue->number, &failure);
    const json_t *edit = json_object_get(repository, "issue");

    if (error_is(failure, ERROR_UNAVAILABLE) && reader->error == NULL)
        reader->error = g_steal_pointer(&failure);
    if (!json_is_object(edit))
        return reader->issue->updated_at > labelled_at ? MAYBE_EDITED : NULL;
    if (api_time(edit, "lastEditedAt") < labelled_at || is_by_writer(reader, edit, "editor"))
        return NULL;
    return EDITED;
}

static const char *
doubt_outsiders_issue(IssueReader *reader)
{
    g_autoptr(json_t) events =
        issues_list(reader->github, reader->issue->number, "events", &reader->error);
    const json_t *labelling = NULL, *renaming = NULL;
    json_t *event;
    gsize i;

    if (api_not_found(reader->github)) {
        g_clear_error(&reader->error);
        return "someone without write access wrote this issue, and GitHub does not say who "
               "labelled it or whether it was edited since";
    }
    json_array_foreach(events, i, event)
    {
        const char *kind = json_get_text(event, "event");

        if (g_str_equal(kind, "renamed")) {
            renaming = event;
        } else if (g_str_equal(kind, "labeled") &&
                   issues_is_our_label(reader->github, json_object_get(event, "label"))) {
            labelling = event;
            renaming = NULL;
        }
    }
    if (!is_by_writer(reader, labelling, "actor"))
        return "nobody with write access wrote or labelled this issue";
    if (renaming != NULL && !is_by_writer(reader, renaming, "actor"))
        return EDITED;
    return doubt_text(reader, api_time(labelling, "created_at"));
}

static void
append_comments(IssueReader *reader, GString *text)
{
    g_autoptr(json_t) comments =
        issues_list(reader->github, reader->issue->number, "comments", &reader->error);
    json_t *comment;
    gsize i;

    json_array_foreach(comments, i, comment)
    {
        const char *author = api_login(comment, "user"), *body = json_get_text(comment, "body");

        if (strstr(body, ISSUES_MARKER) == NULL && is_by_writer(reader, comment, "user"))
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
    IssueReader reader = { github, issue };
    g_autoptr(GString) text = g_string_new(NULL);
    const char *doubt = NULL;

    g_string_printf(text, "# %s\n\n%s\n", issue->title, issue->body);
    append_comments(&reader, text);
    if (!can_write(&reader, issue->author, issue->association) && reader.error == NULL)
        doubt = doubt_outsiders_issue(&reader);
    if (reader.error == NULL)
        return make_brief(issue, text, doubt);
    g_propagate_error(error, reader.error);
    return NULL;
}
