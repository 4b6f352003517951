#include "tickets.h"

#include "base/list.h"
#include "base/text.h"
#include "github/github.h"
#include "store/tasks.h"

#define NEWEST_FIRST "tickets"

static void
add_tasks(Txn *txn, TrackedIssue *tracked, const char *id)
{
    const Task *task = txn_get(txn, task, id);

    if (task == NULL)
        return;
    for (gsize i = 0; i < task->n_parts; i++)
        add_tasks(txn, tracked, task->parts[i]);
    if (task->n_parts > 0)
        return;

    Task *copy = pb_copy(task);

    pb_set(&copy->brief->text, "");
    pb_clear(&copy->failure);
    pb_append(tracked, tasks, copy);
}

PollRequest *
tickets_gather(Txn *txn, const Config *config)
{
    PollRequest *request = pb_new(poll_request);
    const GPtrArray *tickets = txn_all(txn, ticket);

    request->github = pb_copy(config->github);
    request->repo = pb_copy(github_project(config));
    FOR_EACH (Ticket, ticket, tickets) {
        if (g_ascii_strcasecmp(ticket->repo, config->github->repo) != 0)
            continue;

        TrackedIssue *tracked = pb_new(tracked_issue);

        tracked->ticket = pb_copy(ticket);
        if (!ticket->answered)
            add_tasks(txn, tracked, ticket->task);
        pb_append(request, tracked, tracked);
    }
    return request;
}

/* The user may have a task of their own by that name, or one from another repository's issue. */
static gboolean
is_free_for(Txn *txn, const char *id, const Brief *brief)
{
    const Task *task = txn_get(txn, task, id);

    return task == NULL ||
           (task->brief->issue == brief->issue && g_str_equal(task->brief->source, brief->source) &&
            text_is_empty(task->parent));
}

void
tickets_name_task(Txn *txn, const Config *config, IssueUpdate *update)
{
    Ticket *ticket = update->ticket;

    do {
        if (++ticket->generation == 1)
            pb_setf(&ticket->task, "issue-%" G_GUINT64_FORMAT, ticket->issue);
        else
            pb_setf(&ticket->task, "issue-%" G_GUINT64_FORMAT "-take-%u", ticket->issue,
                    ticket->generation);
    } while (!is_free_for(txn, ticket->task, update->brief));
    pb_set(&update->brief->id, ticket->task);

    if (g_str_has_prefix(github_project(config)->target, GITHUB_WAVE_PREFIX)) {
        const GPtrArray *newest = txn_list(txn, ticket, NEWEST_FIRST, 0, 1);

        FOR_EACH (Ticket, last, newest)
            pb_set(&update->brief->follows, last->task);
    }
}

void
tickets_put(Txn *txn, const Ticket *ticket)
{
    g_autofree char *repo = g_ascii_strdown(ticket->repo, -1);
    g_autofree char *id = g_strdup_printf("%s#%" G_GUINT64_FORMAT, repo, ticket->issue);
    const Task *task = txn_get(txn, task, ticket->task);

    txn_put(txn, id, ticket);
    if (task != NULL)
        txn_index(txn, NEWEST_FIRST, id, -(gint64)task->order);
}
