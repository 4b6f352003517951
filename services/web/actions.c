/*
 * All but `seen` become a command to the board. Two things must stay true:
 *
 * A decision carries `shown`, the mark of the task as the page had it, and the board refuses it if
 * the task no longer has that mark.
 *
 * The page chooses the command's id, and sends the same one again if a reply was lost. The board
 * acts once for each id, so pressing again over a bad link cannot do a thing twice.
 */
#include "actions.h"

#include "base/text.h"
#include "task/describe.h"
#include "task/evidence.h"
#include "task/ids.h"
#include "task/task.h"

#include <string.h>

#define LONGEST_TITLE 80

typedef struct {
    Service *service;
    PageRequest *request;
    Command *command;
} PendingRevert;

static void
on_reply(gpointer request, const Reply *reply, const GError *error)
{
    if (reply == NULL) {
        route_answer_error(request, error);
        return;
    }

    const char *added = reply->n_added > 0 ? reply->added[0]->task : "";
    g_autoptr(json_t) answer =
        json_pack("{so so}", "message", json_text(reply->message), "added", json_text(added));
    g_autofree char *line = json_line(answer);

    request_answer(request, HTTP_OK, HTTP_JSON, line);
}

static Command *
command_new(const json_t *body, Command__Verb verb)
{
    Command *command = pb_new(command);

    command->verb = verb;
    if (*json_get_text(body, "id") != '\0')
        pb_setf(&command->id, "page-%.64s", json_get_text(body, "id"));
    return command;
}

static void
send_to_board(const Route *route, const Command *command)
{
    commands_send(service_commands(route->service), command, on_reply, route->request);
}

static void
pause_or_resume(const Route *route, const json_t *body)
{
    pb_autofree Command *command =
        command_new(body, pb_enum_value(command__verb, json_get_text(body, "verb")));

    send_to_board(route, command);
}

static void
decide(const Route *route, const json_t *body)
{
    pb_autofree Command *command =
        command_new(body, pb_enum_value(command__verb, json_get_text(body, "verb")));

    pb_set(&command->task, json_get_text(body, "task"));
    pb_set(&command->text, json_get_text(body, "text"));
    /* An approval of nothing in particular matches no mark. */
    pb_set(&command->shown, text_or(json_get_text(body, "shown"),
                                    command->verb == COMMAND__VERB__APPROVE ? "nothing" : ""));
    if (route_find_task(route, command->task) == NULL)
        return;
    if (command->verb == COMMAND__VERB__ANSWER && text_is_empty(command->text))
        route_refuse(route, HTTP_BAD_REQUEST, "The answer is empty.");
    else
        send_to_board(route, command);
}

/* A brief with a known id would replace that task, or be taken for it. */
static char *
unused_id(Txn *txn, const char *title)
{
    g_autofree char *stem = id_from_words(title);
    char *id = g_strdup(stem);

    for (guint n = 2; txn_get(txn, task, id) != NULL; n++) {
        g_free(id);
        id = g_strdup_printf("%s-%u", stem, n);
    }
    return id;
}

/* Its first line is its title. NULL if there are no words. */
static Brief *
brief_from_words(Txn *txn, const char *words, const char *repo)
{
    const char *start = words + strspn(words, "# \t\r\n");
    g_autofree char *first_line = g_strndup(start, strcspn(start, "\n"));
    g_autofree char *title = text_one_line(first_line, LONGEST_TITLE);

    if (*title == '\0')
        return NULL;

    g_autofree char *id = unused_id(txn, title);
    Brief *brief = pb_new(brief);

    pb_set(&brief->id, id);
    pb_set(&brief->title, title);
    pb_setf(&brief->text, "%s%s", words, text_line_end(words));
    pb_set(&brief->source, "the dashboard");
    pb_set(&brief->repo, repo);
    return brief;
}

/* It builds on the earlier task's work, and is published where that was. */
static void
make_follow_up(Brief *brief, const Task *earlier)
{
    GString *quoted = g_string_new(NULL);

    text_append_indented(quoted, "> ", earlier->brief->text);
    pb_setf(&brief->text,
            "%s\n" BRIEF_CONTEXT_LEAD "follows up on the task `%s`, which was asked:\n\n%s",
            brief->text, earlier->id, quoted->str);
    g_string_free(quoted, TRUE);
    if (task_is_done(earlier))
        pb_append(brief, after, g_strdup(earlier->id));
    if (!earlier->brief->mode_inherited && earlier->brief->mode != MODE__RESEARCH)
        brief->mode = earlier->brief->mode;
}

/* With a `task`, the new one is a follow-up to it. */
static void
add(const Route *route, const json_t *body)
{
    const char *id = json_get_text(body, "task");
    const Task *earlier = *id != '\0' ? route_find_task(route, id) : NULL;
    const char *first_repo = service_config(route->service)->repos[0]->name;

    if (*id != '\0' && earlier == NULL)
        return;

    pb_autofree Command *command = command_new(body, COMMAND__VERB__ADD);
    Brief *brief = brief_from_words(
        route->txn, json_get_text(body, "text"),
        earlier != NULL ? earlier->brief->repo : text_or(json_get_text(body, "repo"), first_repo));

    if (brief == NULL) {
        route_refuse(route, HTTP_BAD_REQUEST, "Say what is to be done.");
        return;
    }
    pb_append(command, briefs, brief);
    if (earlier != NULL)
        make_follow_up(brief, earlier);
    if (txn_check(route->txn, NULL))
        send_to_board(route, command);
    else
        route_answer_json(route, json_null()); /* which reports the store's error */
}

static void
on_revert_brief(gpointer data, gconstpointer result, const GError *error)
{
    g_autofree PendingRevert *pending = data;
    pb_autofree Command *command = pending->command;

    if (result == NULL) {
        route_answer_error(pending->request, error);
        return;
    }
    pb_append(command, briefs, pb_copy(((const WebAnswer *)result)->brief));
    commands_send(service_commands(pending->service), command, on_reply, pending->request);
}

/* A finished task no longer changes, so its mark can be checked here. */
static void
revert(const Route *route, const json_t *body)
{
    const Task *task = route_find_task(route, json_get_text(body, "task"));
    g_autofree char *mark = task != NULL ? task_mark(task) : NULL;

    if (task == NULL)
        return;
    if (!g_str_equal(mark, json_get_text(body, "shown"))) {
        route_refuse(route, HTTP_CONFLICT, "It has changed since you saw it, so nothing was done.");
        return;
    }

    const PendingRevert pending = { route->service, route->request,
                                    command_new(body, COMMAND__VERB__ADD) };

    route_start_job(route, &revert_job, task, on_revert_brief, g_memdup2(&pending, sizeof pending));
}

static gboolean
write_seen(Txn *txn, gpointer body, GError **error G_GNUC_UNUSED)
{
    const char *id = json_get_text(body, "task");

    if (g_str_equal(json_get_text(body, "verb"), "seen"))
        pb_set(&((Seen *)txn_edit(txn, seen, id))->task, id);
    else
        txn_delete(txn, seen, id);
    return TRUE;
}

static void
mark_seen(const Route *route, const json_t *body)
{
    g_autoptr(GError) error = NULL;

    if (route_find_task(route, json_get_text(body, "task")) == NULL)
        return;
    if (!store_transact(service_store(route->service), write_seen, (gpointer)body, &error)) {
        route_answer_error(route->request, error);
        return;
    }
    push_recount(route->push);
    route_answer_json(route, json_object());
}

void
actions_serve(const Route *route)
{
    static const struct {
        const char *verb;
        void (*serve)(const Route *route, const json_t *body);
    } actions[] = {
        { "answer", decide },    { "approve", decide },        { "retry", decide },
        { "cancel", decide },    { "pause", pause_or_resume }, { "resume", pause_or_resume },
        { "add", add },          { "revert", revert },         { "seen", mark_seen },
        { "unseen", mark_seen },
    };
    g_autoptr(json_t) body = json_loads(request_body(route->request), 0, NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(actions); i++) {
        if (g_str_equal(actions[i].verb, json_get_text(body, "verb"))) {
            actions[i].serve(route, body);
            return;
        }
    }
    route_refuse(route, HTTP_BAD_REQUEST,
                 "Send JSON whose verb is answer, approve, retry, cancel, pause, resume, add, "
                 "revert, seen or unseen.");
}
